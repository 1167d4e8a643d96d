"""The tables of classifiers."""
