"""What supplied patterns and supplied RDMs have in common."""
