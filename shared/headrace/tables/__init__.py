"""Use cases for tables: define, change and read."""
