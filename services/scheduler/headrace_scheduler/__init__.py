"""The scheduler: a module per duty, each a single pass."""
