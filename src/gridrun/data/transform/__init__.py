"""The settings that change a table: `derive`, `join` and `keep`."""
