"""Models of the stimulus images."""
