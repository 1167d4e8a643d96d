"""The tables of clusterings."""
