"""Finds the junk that a grader rewards."""
