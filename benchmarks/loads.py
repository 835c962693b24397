"""Large loads with the worker's memory, and ten rows into the table that they leave."""

from collections.abc import Iterator

from benchmarks.frame import MILLION, Figure, fresh_server, scaled
from benchmarks.loading import create, load_both_ways, small_loads, twins
from benchmarks.merges import counts, written


def _at_size(rows: int) -> Iterator[Figure]:
    with written(rows) as (first, again), fresh_server() as server:
        for code in twins("CASES"):
            create(server, code)
        for work, file in (("First merge", first), ("Again with 1% changed and 1% new", again)):
            yield from load_both_ways(
                server, f"{work}, {rows:,} rows", "CASES", file.path, **counts(file)
            )
        yield from small_loads(server, f"Ten rows into {rows:,}", twins("CASES")[0], again.rows, 10)


def measure() -> Iterator[Figure]:
    for rows in (MILLION, 10 * MILLION):
        yield from _at_size(scaled(rows))
