"""Turns text into a column's type, exactly or not at all. `columns.convert` is the entry point."""
