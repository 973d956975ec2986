"""Every model against every RDM that it should explain."""
