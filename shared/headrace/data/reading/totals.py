"""A last row of totals, which would be loaded as data and counted twice."""

import re
from collections.abc import Iterator

from headrace.data.engine import Connection, identifier, literal, one_row
from headrace.data.relation import Relation, cite
from headrace.model.fields import shown
from headrace.model.units import ROW

_LABEL = re.compile(
    r"((grand )?(totals?|sum)|total g[eé]n[eé]ral|totale|totaal|totalt|summe|gesamt) ?:?",
    re.IGNORECASE,
)


def totals_row(db: Connection, table: Relation, last_row: int) -> Iterator[str]:
    """A doubt, if the table ends in one. A label that also stands higher up is a category."""
    for *cells, _, row in db.execute(f"FROM ({table.sql}) WHERE {ROW} = {last_row}").fetchall():
        filled = [(name, cell) for name, cell in zip(table.columns, cells, strict=True) if cell]
        if len(filled) < 2 or not _LABEL.fullmatch(filled[0][1]):
            return
        column, label = filled[0]
        same = f"count_if({identifier(column)} = {literal(label)})"
        rows, labelled = one_row(db, f"SELECT count(*), {same} FROM ({table.sql})")
        if rows > 2 and labelled == 1 and any(re.search(r"\d", cell) for _, cell in filled):
            yield (
                f"{cite(table, 0, row)} starts with {shown(label)}, like a row of totals. "
                "Set `skip_footer` to 1 to leave it out, or to 0 to keep it."
            )
