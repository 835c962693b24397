"""Loads of a ten-column workbook, up to about all the rows that a sheet holds."""

from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

import xlsxwriter

from benchmarks.cases import COLUMNS, line
from benchmarks.frame import MILLION, Figure, fresh_server, scaled
from benchmarks.loading import create, load_both_ways, twins

_CELLS: dict[str, Callable[[str], object]] = {
    "integer": int,
    "text": str,
    "date": date.fromisoformat,
    "decimal": float,
    "float": float,
    "boolean": "true".__eq__,
}


def _write(path: Path, rows: int) -> Path:
    cells = [_CELLS[kind] for kind in COLUMNS.values()]
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, COLUMNS)
        for n in range(rows):
            texts = line(n).rstrip().split(",")
            sheet.write_row(n + 1, 0, [cell(text) for cell, text in zip(cells, texts, strict=True)])
    return path


def measure() -> Iterator[Figure]:
    with fresh_server() as server:
        for size in (200_000, MILLION):
            rows, code = min(MILLION, scaled(size)), f"SHEET_{size}"
            for each in twins(code):
                create(server, each)
            path = _write(server.scratch / "cases.xlsx", rows)
            yield from load_both_ways(server, f"A workbook of {rows:,} rows", code, path, new=rows)
