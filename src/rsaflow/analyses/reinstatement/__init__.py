"""Same-item minus different-item similarity between two phases."""
