"""What is asked of RDMs: a folder for each analysis."""
