"""How well a classifier does, and on whom."""
