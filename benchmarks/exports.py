"""Pages and exports of a large table."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.cases import line, write_csv
from benchmarks.frame import (
    MILLION,
    Figure,
    Server,
    both_ways,
    expect,
    fresh_server,
    get,
    scaled,
)
from benchmarks.loading import create, load

ROWS = "/tables/CASES/rows"
PAGES = {
    "The first page": ("", []),
    "One row by its key": ("&id=7", ["--where=id=7"]),
    "A value that no row has": ("&site=none", ["--where=site=none"]),
    "Sorted by another column": ("&sort=-cost", ["--sort=-cost"]),
}


def _export(server: Server, rows: int, extension: str) -> Iterator[Figure]:
    saved = server.scratch / f"export.{extension}"
    for figure in both_ways(
        server,
        f"Export of {rows:,} rows as {extension}",
        lambda client: client.download(f"{ROWS}?format={extension}", saved),
        ["tables", "rows", "CASES", "--output", saved],
    ):
        if extension == "csv":
            expect("Exported lines", saved.read_bytes().count(b"\n"), rows + 1)
        yield replace(figure, note=f"{saved.stat().st_size / 1e6:,.1f} MB")
        saved.unlink()


def _at_size(server: Server, rows: int) -> Iterator[Figure]:
    create(server, "CASES")
    path = write_csv(server.scratch / "cases.csv", map(line, range(rows)))
    upload = server.client().upload(path)
    load(server.client(), "CASES", upload, new=rows)
    for work, (query, options) in PAGES.items():
        rest, cli = get(f"{ROWS}?limit=50{query}"), ["tables", "rows", "CASES", *options]
        yield from both_ways(server, f"{work}, of {rows:,} rows", rest, cli, runs=5)
    # A sheet holds no more.
    for extension in ("csv", "parquet", "xlsx") if rows <= MILLION else ("csv", "parquet"):
        yield from _export(server, rows, extension)


def measure() -> Iterator[Figure]:
    for rows in (MILLION // 10, MILLION):
        with fresh_server() as server:
            yield from _at_size(server, scaled(rows))
