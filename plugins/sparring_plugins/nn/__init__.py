"""Layers of the built-in networks."""
