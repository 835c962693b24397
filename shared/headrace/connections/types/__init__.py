"""The connection types. Each module here declares one, and is found by the catalogue."""
