"""A file's columns as read, before they have a kind."""
