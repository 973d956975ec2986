"""How far each measured RDM can be trusted."""
