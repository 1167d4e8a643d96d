# The algorithm's own default.
