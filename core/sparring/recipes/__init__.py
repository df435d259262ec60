"""Recipes: from YAML and overrides to validated choices of components."""
