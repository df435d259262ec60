"""Counting and comparing words: n-grams and TF-IDF."""
