"""What should feel instant: the command's start, a no-op run, and a load of ten rows."""

from collections.abc import Iterator
from functools import partial

from benchmarks.frame import Figure, both_ways, fresh_server, get, no_ops, pipeline, timed
from benchmarks.loading import create, few_rows, load, small_loads


def measure() -> Iterator[Figure]:
    with fresh_server() as server:
        yield timed("headrace --help", partial(server.cli, "--help"), 15, warm_up=1)
        yield from both_ways(server, "Status", get("/status"), ["status"], runs=30)
        server.client().apply(pipeline("ONE", no_ops(1)))
        yield from both_ways(
            server, "One no-op job", lambda client: client.run("ONE"), ["run", "ONE"], runs=30
        )
        create(server, "FIRST")
        upload = server.client().upload(next(few_rows(server, 0, 10)))
        first = partial(load, server.client(), "FIRST", upload, new=10)
        yield timed("A server's first load, of 10 rows, REST", first, 1)
        for rows in (10, 100):
            create(server, f"FEW_{rows}")
            yield from small_loads(server, f"A load of {rows} rows", f"FEW_{rows}", 0, rows)
