"""Parquet files from elsewhere."""

from collections.abc import Iterator
from dataclasses import replace

from headrace.data.engine import Connection, QueryFailed, literal
from headrace.data.reading.document import Document, Reading
from headrace.data.reading.grid import Part, named
from headrace.data.relation import copy, parquet, stored
from headrace.data.typed import as_text, spelling_of
from headrace.errors import JobFailed
from headrace.model.units import Source, Spelling, TableUnit


def read_parquet(db: Connection, document: Document, reading: Reading) -> Iterator[Part]:
    options, scan, path = reading.options, parquet(document.path), reading.new_path()
    cells, spellings = [], []
    try:
        for index, (name, sql_type, *_) in enumerate(
            db.execute(f"DESCRIBE FROM {scan}").fetchall()
        ):
            cell = as_text(f"#{index + 1}", sql_type)
            for value in options.null_values:
                cell = f"nullif({cell}, {literal(value)})"
            cells.append(f"{cell} AS c{index}")
            untyped = Spelling(None, options.decimal, options.date_format)
            spellings.append(replace(spelling_of(sql_type) or untyped, header=name.strip()))
        rows = copy(db, f"SELECT {', '.join(cells)} FROM {scan}", path)
    except QueryFailed as error:
        reason = str(error).splitlines()[0].replace(str(document.path), document.name)
        raise JobFailed(f"{document.name} cannot be read as Parquet: {reason}") from None
    columns = named(Source(document.name), spellings, 0)
    source = Source(document.name, columns=columns)
    unit = TableUnit(str(path), tuple(columns), rows, (source,), first_row=1)
    yield Part(stored(unit, path), unit)
