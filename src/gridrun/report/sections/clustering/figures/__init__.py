"""The figures of clusterings, a module a kind."""
