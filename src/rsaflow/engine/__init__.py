"""The one engine that tests models against a stack, and the one judge of what it may test."""
