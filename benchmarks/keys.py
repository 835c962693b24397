"""Loads by a number, a text and a composite key: the first, a small change, and a full one."""

from collections.abc import Iterator

from benchmarks.cases import line, write_csv
from benchmarks.frame import MILLION, Figure, fresh_server, scaled
from benchmarks.loading import create, load_both_ways, twins

KEYS = {"number": ["id"], "text": ["note"], "composite": ["country", "site", "day"]}


def _at_size(rows: int) -> Iterator[Figure]:
    few = len(range(0, rows, 100))
    with fresh_server() as server:
        first = write_csv(server.scratch / "first.csv", map(line, range(rows)))
        some = write_csv(server.scratch / "some.csv", (line(n, n % 100 == 0) for n in range(rows)))
        every = write_csv(server.scratch / "every.csv", (line(n, 2) for n in range(rows)))
        loads = (
            ("first load", first, {"new": rows}),
            ("1% changed", some, {"updated": few, "unchanged": rows - few}),
            ("every row changed", every, {"updated": rows}),
        )
        for name, key in KEYS.items():
            for code in twins(name.upper()):
                create(server, code, key=key)
            for step, path, counts in loads:
                work = f"{rows:,} rows, {name} key, {step}"
                yield from load_both_ways(server, work, name.upper(), path, **counts)


def measure() -> Iterator[Figure]:
    for rows in (MILLION // 10, MILLION):
        yield from _at_size(scaled(rows))
