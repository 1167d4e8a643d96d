"""The figures, a module a kind. Only `sheet` imports matplotlib."""
