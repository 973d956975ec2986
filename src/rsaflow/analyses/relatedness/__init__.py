"""Are two RDMs related, and through which conditions?"""
