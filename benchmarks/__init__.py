"""Timings of a real server, as its users get it."""
