"""The operating system's part: memory, processes and signals."""
