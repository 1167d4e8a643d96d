"""A declarative experiment-grid runner for survey and exam data."""
