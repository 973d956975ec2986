"""Which models explain the subjects' RDMs, and do any reach the noise ceiling?"""
