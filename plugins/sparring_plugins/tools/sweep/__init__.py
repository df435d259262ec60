"""Grids of runs, on Dask."""
