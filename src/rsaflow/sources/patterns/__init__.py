"""Response patterns that were estimated elsewhere."""
