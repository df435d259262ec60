"""Building a recipe's models, and taking them through its stages."""
