"""RDMs that were computed elsewhere."""
