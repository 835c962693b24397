"""Uploads up to nearly the limit of 2 GiB, and the memory that each side holds meanwhile."""

import os
from collections.abc import Iterator
from functools import partial

from benchmarks.frame import Figure, fresh_server, scaled, timed
from benchmarks.usage import with_peak

MOST_MEGABYTES = 2000


def measure() -> Iterator[Figure]:
    block = os.urandom(1_000_000)
    for size in (100, 1000, MOST_MEGABYTES):
        megabytes = min(MOST_MEGABYTES, scaled(size))
        with fresh_server() as server:
            path, work = server.scratch / "upload.bin", f"An upload of {megabytes:,} MB"
            with path.open("wb") as file:
                file.writelines([block] * megabytes)
            rest = partial(timed, f"{work}, REST", partial(server.client().upload, path), 1)
            yield with_peak("the API", server.pid("api"), rest)
            cli = partial(timed, f"{work}, CLI", partial(server.cli, "upload", path), 1)
            yield with_peak("the server with the command", os.getpid(), cli)
