"""Spikes from count tables, rasters, NWB files and tables of spike times."""
