"""The run folder on disk: writing it, opening it and reusing it."""
