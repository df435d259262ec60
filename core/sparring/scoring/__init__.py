"""The one route from a text to a critic, and from its scores to a fitness."""
