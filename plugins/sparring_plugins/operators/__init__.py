"""Genetic operators."""
