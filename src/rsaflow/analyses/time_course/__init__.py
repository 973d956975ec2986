"""Models against RDMs in sliding windows of time."""
