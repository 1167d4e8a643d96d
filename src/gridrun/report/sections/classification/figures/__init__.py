"""The figures of classifiers, a module a kind."""
