"""Writes rows as CSV, Excel or Parquet, in which text stays text. Runs in the sandbox."""

from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Any

from headrace.data.conversion.forms import written
from headrace.data.engine import Connection, identifier, literal, one_row, warm
from headrace.data.stored_rows import exact_types, scan_dump, typed_fields
from headrace.errors import TooLarge
from headrace.model.tables import Column, ColumnType

_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
_EXCEL_DIGITS = 15
# Excel takes 1900 for a leap year, and has no earlier dates.
_FIRST_DAY = date(1900, 3, 1)
_CELL_FORMATS = {
    ColumnType.TEXT: "@",
    ColumnType.INTEGER: "0",
    ColumnType.DATE: "yyyy-mm-dd",
    ColumnType.TIMESTAMP: "yyyy-mm-dd hh:mm:ss",
}


class Format(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    PARQUET = "parquet"

    @property
    def media_type(self) -> str:
        return {
            Format.CSV: "text/csv; charset=utf-8",
            Format.XLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
            Format.PARQUET: "application/vnd.apache.parquet",
        }[self]


def export_dump(columns: Sequence[Column], dump: Path, kind: Format, path: Path) -> None:
    """Convert a CSV file that Postgres wrote."""
    export(columns, scan_dump(dump, typed_fields(columns)), kind, path)


def export(columns: Sequence[Column], rows: str, kind: Format, path: Path) -> None:
    """`rows` is a `SELECT` of `c0`, `c1` and so on, with the types in `DUCKDB_TYPES`."""
    with warm() as db:
        {Format.CSV: _csv, Format.XLSX: _xlsx, Format.PARQUET: _parquet}[kind](
            db, columns, rows, path
        )


def _inert(text: str) -> str:
    """A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe leads."""
    formula = rf"regexp_matches({text}, '^(\s*[-=+@]|[\t\r])')"
    harmless = rf"regexp_full_match({text}, '-|[-+]?\d+([.,]\d+)?')"
    return (
        f"CASE WHEN NOT {formula} THEN {text} WHEN {harmless} THEN {text} ELSE '''' || {text} END"
    )


def _csv(db: Connection, columns: Sequence[Column], rows: str, path: Path) -> None:
    names = one_row(db, f"SELECT {', '.join(_inert(literal(column.name)) for column in columns)}")
    cells = []
    for n, (column, name) in enumerate(zip(columns, names, strict=True)):
        value = written(column.type, f"c{n}")
        if column.type is ColumnType.TIMESTAMP:
            value += " || 'Z'"
        cells.append(
            f"{_inert(value) if column.type is ColumnType.TEXT else value} AS {identifier(name)}"
        )
    db.execute(f"COPY (SELECT {', '.join(cells)} FROM ({rows})) TO {literal(path)} (FORMAT csv)")


def _parquet(db: Connection, columns: Sequence[Column], rows: str, path: Path) -> None:
    types = exact_types(db, columns, rows)
    cells = ", ".join(
        f"c{n}::{kind.replace('TIMESTAMP', 'TIMESTAMPTZ')} AS {identifier(column.name)}"
        for n, (column, kind) in enumerate(zip(columns, types, strict=True))
    )
    db.execute(f"COPY (SELECT {cells} FROM ({rows})) TO {literal(path)} (FORMAT parquet)")


def _xlsx(db: Connection, columns: Sequence[Column], rows: str, path: Path) -> None:
    from xlsxwriter import Workbook

    texts = [f"c{n}" for n, column in enumerate(columns) if column.type is ColumnType.TEXT]
    lengths = ", ".join(["0", *(f"length({text})" for text in texts)])
    count, longest = one_row(db, f"SELECT count(*), max(greatest({lengths})) FROM ({rows})")
    if count > _SHEET_ROWS or (longest or 0) > _CELL_CHARACTERS:
        raise TooLarge(
            f"The result is past Excel's limit of {_SHEET_ROWS:,} rows, or of "
            f"{_CELL_CHARACTERS:,} characters in a cell; filter it, or use csv or parquet."
        )
    options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    with Workbook(str(path), options) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        styles = [
            book.add_format({"num_format": _CELL_FORMATS.get(c.type, "General")}) for c in columns
        ]
        sheet.freeze_panes(1, 0)
        for n, column in enumerate(columns):
            sheet.set_column(n, n, max(len(column.name) + 2, 20), styles[n])
            sheet.write_string(0, n, column.name, bold)
            choices = column.allowed or []
            if (
                choices
                and len(",".join(choices)) <= 255
                and not any(set(c) & set(',"') for c in choices)
            ):
                sheet.data_validation(1, n, _SHEET_ROWS, n, {"validate": "list", "source": choices})
        result, number = db.execute(rows), 0
        while chunk := result.fetchmany(2048):
            for row in chunk:
                number += 1
                for n, value in enumerate(row):
                    if value is not None:
                        _write_cell(sheet, number, n, _for_excel(columns[n].type, value), styles[n])


def _write_cell(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    if not isinstance(value, str):
        sheet.write(row, column, value, style)
    elif value.startswith("<r>") and value.endswith("</r>"):
        # The library would take this for its own markup, and copy it into the file as XML.
        sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:])
    else:
        sheet.write_string(row, column, value, style)


def _for_excel(kind: ColumnType, value: Any) -> Any:
    """The value as a cell holds it: as text, if a number or a date in Excel would alter it."""
    if kind in (ColumnType.INTEGER, ColumnType.DECIMAL, ColumnType.FLOAT):
        number = Decimal(str(value))
        fits = number.is_finite() and abs(number.adjusted()) < 300
        digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
        return float(number) if fits and len(digits) <= _EXCEL_DIGITS else str(value)
    if isinstance(value, datetime):
        fits = value.date() >= _FIRST_DAY and not value.microsecond
        return value if fits else value.isoformat()
    return value.isoformat() if isinstance(value, date) and value < _FIRST_DAY else value
