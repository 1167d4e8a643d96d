"""Bundles of cells, and the processes that compute them."""
