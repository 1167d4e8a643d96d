"""The cache, and the format of a sweep folder."""
