"""From answers to the groups or numbers that a classifier takes."""
