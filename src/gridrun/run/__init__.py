"""From cells to a sweep's folder: keys, checks, workers and results."""
