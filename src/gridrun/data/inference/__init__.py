"""The guesses about a column: whether it is an answer, its kind and its role."""
