"""Stacks of RDMs that know where they came from: what every source gives."""
