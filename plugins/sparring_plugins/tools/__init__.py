"""Commands, and the observers and strategies that serve them."""
