"""Timings of a real server, as its users get it.

Each module here with a function `measure() -> Iterator[Figure]` is a benchmark. It passes its
sizes through `frame.scaled`, which `--scale` sets.
"""
