"""Do an RDM's conditions fall into the categories of a column?"""
