"""MEG and EEG epochs."""
