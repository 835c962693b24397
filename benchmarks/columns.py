"""Loads of a file of 300 columns."""

from collections.abc import Iterator

from benchmarks.cases import COLUMNS, line, write_csv
from benchmarks.frame import Figure, fresh_server, scaled
from benchmarks.loading import create, load_both_ways, twins

COPIES = 30
WIDE = {f"{name}_{copy}": kind for copy in range(COPIES) for name, kind in COLUMNS.items()}


def _line(n: int, shift: int) -> str:
    return ",".join(line(n + copy, shift).rstrip() for copy in range(COPIES)) + "\n"


def measure() -> Iterator[Figure]:
    with fresh_server() as server:
        for size in (10_000, 100_000):
            rows, code, path = scaled(size), f"WIDE_{size}", server.scratch / "wide.csv"
            work, few = f"{rows:,} rows of {len(WIDE)} columns", len(range(0, rows, 100))
            for each in twins(code):
                create(server, each, WIDE, key=["id_0"])
            write_csv(path, (_line(n, 0) for n in range(rows)), WIDE)
            yield from load_both_ways(server, f"{work}, first load", code, path, new=rows)
            write_csv(path, (_line(n, n % 100 == 0) for n in range(rows)), WIDE)
            counts = {"updated": few, "unchanged": rows - few}
            yield from load_both_ways(server, f"{work}, 1% changed", code, path, **counts)
