"""D-MST clustering of an RDM."""
