"""Representations, algorithms, indices, selection, profiles and stability."""
