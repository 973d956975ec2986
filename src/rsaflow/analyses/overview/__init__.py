"""Each RDM at a glance: matrices, arrangements and trees."""
