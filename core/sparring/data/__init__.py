"""Texts: real ones in a corpus, and batches of any."""
