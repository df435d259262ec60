"""Timings of sparring's default code paths. Run them with `make bench` on a quiet machine."""
