"""Where RDMs come from: a folder for each kind of source."""
