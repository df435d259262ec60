"""Ways to combine the critics' scores."""
