"""Loading and running models of the transformers library."""
