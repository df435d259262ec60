"""Networks and numerical routines that several components share."""
