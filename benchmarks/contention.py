"""How long small executions take while a large load runs."""

import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.cases import line, write_csv
from benchmarks.frame import MILLION, Figure, Server, fresh_server, no_ops, pipeline, scaled, timed
from benchmarks.loading import create, few_rows, load

# Without a pause, the small executions would be the load.
PAUSE_SECONDS = 0.02


def _during(work: str, call: Callable[[], object], large_load: Callable[[], object]) -> Figure:
    alone, times = timed(work, call, 10, warm_up=1).value, list[float]()
    with ThreadPoolExecutor(1) as thread:
        large = thread.submit(large_load)
        while not (times and large.done()):
            time.sleep(PAUSE_SECONDS)
            times.append(timed(work, call, 1).value)
        large.result()
    note = f"median of {len(times)}; longest {max(times):,.1f}; {alone:,.1f} alone"
    return Figure(work, statistics.median(times), "ms", note)


def _at_size(server: Server, rows: int) -> Iterator[Figure]:
    path = write_csv(server.scratch / "large.csv", map(line, range(rows)))
    upload, few = server.client().upload(path), few_rows(server, 0, 10)
    server.client().apply(pipeline("ONE", no_ops(1)))
    create(server, "FEW")

    def ten_rows() -> None:
        client = server.client()
        load(client, "FEW", client.upload(next(few)), new=10)

    calls: dict[str, Callable[[], object]] = {
        "One no-op job, REST": lambda: server.client().run("ONE"),
        "One no-op job, CLI": partial(server.cli, "run", "ONE"),
        "A load of 10 rows, REST": ten_rows,
    }
    for number, (work, call) in enumerate(calls.items()):
        code = f"LARGE_{number}"
        create(server, code)
        large = partial(load, server.client(), code, upload, new=rows)
        yield _during(f"{work}, beside a load of {rows:,} rows", call, large)


def measure() -> Iterator[Figure]:
    for rows in (MILLION, 10 * MILLION):
        with fresh_server() as server:
            yield from _at_size(server, scaled(rows))
