"""Files → one typed table, and the count of rows left after each step."""
