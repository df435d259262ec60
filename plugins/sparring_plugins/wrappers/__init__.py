"""Generator wrappers."""
