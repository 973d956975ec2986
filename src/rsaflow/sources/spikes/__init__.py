"""From the spikes of units in trials to RDMs."""
