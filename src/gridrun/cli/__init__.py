"""Arguments, sub-commands and progress."""
