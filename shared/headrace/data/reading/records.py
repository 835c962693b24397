"""Records with named fields, from JSON or XML, as a grid. A nested field is `outer.inner`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from headrace.data.reading.cells import CellWriter, Fraction
from headrace.data.reading.document import Reading
from headrace.data.reading.grid import MOST_COLUMNS, Grid, spelled
from headrace.data.relation import fold
from headrace.errors import JobFailed
from headrace.model.fields import shown
from headrace.model.units import Source


class Whole(str):
    """A whole number, as it was written."""

    __slots__ = ()


class _Columns:
    """The columns, in the order in which they first appear."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._by_key: dict[str, int] = {}
        self._by_fold: dict[str, int] = {}
        self.headers: list[str] = []

    def row(self, number: int, record: Any) -> list[str]:
        cells: dict[int, str] = {}
        for key, text in _fields(record if isinstance(record, dict) else {"value": record}, ""):
            if (index := self._by_key.get(key)) is None:
                index = self._add(key)
            if index in cells:
                raise JobFailed(
                    f"{self._source.name}, {self._source.counts} {number}: the field {shown(key)} "
                    "is repeated, in some letter case. Give each field its own name."
                )
            cells[index] = text
        return [cells.get(index, "") for index in range(len(self.headers))]

    def _add(self, key: str) -> int:
        index = self._by_key[key] = self._by_fold.setdefault(fold(key), len(self.headers))
        if index == MOST_COLUMNS:
            raise JobFailed(
                f"{self._source.name} is past the limit of {MOST_COLUMNS:,} columns. Check `path`."
            )
        if index == len(self.headers):
            self.headers.append(key)
        return index


def grid_of(records: Iterable[Any], source: Source, reading: Reading) -> Grid | None:
    """None if no record has a field. Numbers are `Whole` or `Fraction`."""
    columns, path = _Columns(source), reading.new_path()
    writer = CellWriter(reading.options, source.name)
    writer.write((columns.row(number, record) for number, record in enumerate(records, 1)), path)
    if not columns.headers:
        return None
    spellings = writer.settled(spelled(columns.headers, len(columns.headers), reading.options))
    return Grid(path, source, spellings, 1, uneven=True)


def _fields(record: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, str):
            # An XML element's own text has no name beside that of the element.
            yield prefix + key if key else prefix[:-1] or "value", value
        elif isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, "" if value is None else _as_json(value)


def _as_json(value: Any) -> str:
    if isinstance(value, Whole | Fraction):
        return value
    if isinstance(value, list):
        return f"[{','.join(map(_as_json, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_as_json(k)}:{_as_json(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
