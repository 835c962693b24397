"""The staging store, file formats, type conversion and queries."""
