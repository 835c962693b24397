"""Rows under a header that are not data: the header again, totals, notes and a second table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from headrace.data.engine import Connection, identifier, literal, one_row
from headrace.data.reading.document import Reading
from headrace.data.reading.words import are_column_names
from headrace.data.relation import Relation, cite, fold
from headrace.model.fields import shown
from headrace.model.units import ROW

_TOTAL = re.compile(
    r"((grand )?(totals?|sum)|total g[eé]n[eé]ral|totale|totaal|totalt|summe|gesamt) ?:?",
    re.IGNORECASE,
)
_SUBTOTAL = r"sub[- ]?total[se]?|sous[- ]total|zwischensumme|subtotaal"
_NOTE = re.compile(
    r"(data )?(sources?|notes?|quelle|fuente|fonte|remarks?|nota|n\.?b\.?) ?:.*|[*©†] ?\w.* .*"
    r"|(generated|exported|printed|created|(last )?updated) (on|at|by) .*",
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_FOOTER = 30
_MOST_GAPS = 1000
_PAIR = "__headrace_pair"


@dataclass(frozen=True, slots=True)
class _Row:
    number: int
    filled: dict[str, str]

    @property
    def first(self) -> str:
        return next(iter(self.filled.values()), "")


def without_strays(db: Connection, table: Relation, last_row: int, reading: Reading) -> Relation:
    """Leave out what is surely not data, and raise a doubt about what may not be."""
    (source,) = table.sources
    headers = {name: own.header for name, own in source.columns.items() if own.header}
    if not headers:
        return table
    column, header = next(iter(headers.items()))
    # One look at one column, for the many files that have neither.
    suspect = rf'^[\s\x{{feff}}"]*({_SUBTOTAL}|{_loosely(header)}[\s"]*$)'
    test = f"regexp_matches({identifier(column)}, {literal(suspect)}, 'i')"
    if one_row(db, f"SELECT bool_or({test}) FROM ({table.sql})")[0]:
        table = _without_headers(db, table, headers, reading)
        if reading.options.skip_footer != 0:
            reading.doubts.extend(_subtotals(db, table, column))
    if reading.options.skip_footer != 0:
        tail = _rows(db, table, f"WHERE {ROW} > {last_row - _LONGEST_FOOTER}")
        reading.doubts.extend(_footer(db, table, tail, reading.options.skip_footer or 0))
    return table


def second_table(db: Connection, table: Relation) -> Iterator[str]:
    """A doubt, if a row after an empty one looks like a header."""
    known = set(map(fold, table.columns))
    after_gaps = f"QUALIFY {ROW} - lag({ROW}) OVER () > 1 LIMIT {_MOST_GAPS}"
    for row in _rows(db, table, after_gaps):
        cells = list(row.filled.values())
        if len(cells) > 1 and are_column_names(cells, known):
            yield (
                f"{cite(table, 0, row.number)} follows an empty row and has "
                f"{shown(', '.join(cells))}, like the header of another table. Give each table a "
                "file or sheet, choose one with `header` or `skip_footer`, or set `skip_footer` "
                "to 0 if the row is data."
            )
            return


def _rows(db: Connection, table: Relation, clause: str) -> list[_Row]:
    cells = ", ".join(map(identifier, table.columns))
    found = db.execute(f"SELECT {ROW}, [{cells}] FROM ({table.sql}) {clause}").fetchall()
    return [
        _Row(number, {name: cell for name, cell in zip(table.columns, row, strict=True) if cell})
        for number, row in found
    ]


def _loosely(header: str) -> str:
    return r"\s+".join("".join(rf"\x{{{ord(c):x}}}" for c in word) for word in header.split())


def _without_headers(
    db: Connection, table: Relation, headers: dict[str, str], reading: Reading
) -> Relation:
    """Files that were joined end to end, and paged reports, repeat their header."""
    if not any(character.isalpha() for header in headers.values() for character in header):
        return table
    # A byte-order mark in mid-file also keeps the quotes after it from counting as such.
    patterns = (rf'(?i)[\s\x{{feff}}"]*{_loosely(header)}[\s"]*' for header in headers.values())
    cells = f"[{', '.join(map(identifier, headers))}]"
    pairs = f"list_zip({cells}, [{', '.join(map(literal, patterns))}])"
    test = f"lambda {_PAIR}: regexp_full_match({_PAIR}[1], {_PAIR}[2]) IS true"
    same = f"list_bool_and(list_transform({pairs}, {test}))"
    first, header = next(iter(headers.items()))
    likely = f"regexp_matches({identifier(first)}, {literal(_loosely(header))}, 'i')"
    repeats = f"SELECT {ROW} FROM ({table.sql}) WHERE if({likely}, {same}, false) ORDER BY 1"
    if not (rows := [number for (number,) in db.execute(repeats).fetchall()]):
        return table
    more = f", and {len(rows) - 1:,} more like it" * (len(rows) > 1)
    messages = reading.notes if len(headers) > 1 else reading.warnings
    messages.append(f"{cite(table, 0, rows[0])} repeats the header, and is left out{more}.")
    return replace(table, sql=f"FROM ({table.sql}) WHERE if({likely}, NOT {same}, true)")


def _subtotals(db: Connection, table: Relation, column: str) -> Iterator[str]:
    label = literal(rf"^({_SUBTOTAL})\b")
    test = f"regexp_matches({identifier(column)}, {label}, 'i')"
    for row in _rows(db, table, f"WHERE {test} LIMIT 1"):
        yield (
            f"{cite(table, 0, row.number)} starts with {shown(row.filled[column])}, like a row of "
            "totals. Remove it, or set `skip_footer` to 0 to read every row, and leave it out "
            "with a `filter` step."
        )


def _footer(db: Connection, table: Relation, tail: Sequence[_Row], skipped: int) -> Iterator[str]:
    """Notes are the last rows with one value each. A row of totals is last, or above them."""
    lone = len(tail)
    while lone and len(tail[lone - 1].filled) == 1 and len(table.columns) > 1:
        lone -= 1
    if lone and (label := _total(db, table, tail[lone - 1], by_label=not skipped)):
        start, like = lone - 1, f"has {shown(label)}, like a row of totals"
    elif not skipped and (notes := [n for n in range(lone, len(tail)) if _is_note(tail, n, lone)]):
        start, like = notes[0], f"has only {shown(tail[notes[0]].first)}, like a note"
    else:
        return
    yield (
        f"{cite(table, 0, tail[start].number)} {like}. Set `skip_footer` to "
        f"{skipped + len(tail) - start} to leave out the rows from there on, or to 0 to keep them."
    )


def _is_note(tail: Sequence[_Row], index: int, lone: int) -> bool:
    """It says so, or it is a sentence set apart from rows that have none in its column."""
    row = tail[index]
    if not lone:
        return False
    if _NOTE.fullmatch(row.first):
        return True
    (column,) = row.filled
    longest = max(len(data.filled.get(column, "").split()) for data in tail[:lone])
    is_apart = row.number - tail[index - 1].number > 1
    return is_apart and len(row.first.split()) > longest + 1


def _total(db: Connection, table: Relation, row: _Row, by_label: bool) -> str | None:
    """The row's label, if it holds totals. A label that also stands higher up is a category."""
    numbers = [name for name, cell in row.filled.items() if re.search(r"\d", cell)]
    labels = [name for name, cell in row.filled.items() if _is_label(cell, table)]
    if not labels or not numbers:
        return None
    label, above = row.filled[labels[0]], f"FROM ({table.sql}) WHERE {ROW} < {row.number}"
    same = f"count_if({identifier(labels[0])} = {literal(label)})"
    sums = ", ".join(
        f"abs(sum({_rough(identifier(name))}) / {_rough(literal(row.filled[name]))} - 1) < 1e-9"
        for name in numbers
    )
    rows, repeats, adds_up = one_row(db, f"SELECT count(*), {same}, [{sums}] {above}")
    is_plain = by_label and label == row.first and _TOTAL.fullmatch(label)
    is_sum = any(adds_up) and (rows > 1 or (is_plain and all(adds_up)))
    return label if not repeats and (is_sum or (is_plain and rows > 1)) else None


def _is_label(cell: str, table: Relation) -> bool:
    """`Total` and `Total cases` are labels, and `Total Energies` is a name."""
    first, _, rest = cell.partition(" ")
    if _TOTAL.fullmatch(cell):
        return True
    return bool(_TOTAL.fullmatch(first)) and (
        rest.islower() or fold(rest) in map(fold, table.columns)
    )


def _rough(text: str) -> str:
    return f"try_cast(replace({text}, ',', '.') AS DOUBLE)"
