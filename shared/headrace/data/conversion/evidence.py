"""Notes which decimal marks and orders of dates a column shows, before it loses any of its rows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from headrace.data.conversion.dates import DAY_FIRST, MONTH_FIRST, date_forms
from headrace.data.conversion.numbers import COMMA, POINT, number_forms
from headrace.data.engine import Connection, identifier, literal
from headrace.data.relation import Relation
from headrace.model.tables import ColumnType
from headrace.model.units import SOURCE, Spelling

MARKS, ORDERS = frozenset({POINT, COMMA}), frozenset({DAY_FIRST, MONTH_FIRST})

_MAY_TELL = r"[.,]\d|\d[-/.] ?\d\d?[-/.] ?\d{4}"


def surveyed(db: Connection, table: Relation) -> Relation:
    """The table, with `Spelling.seen` up to date for every column of text."""
    due = {name for s in table.sources for name, own in s.columns.items() if _is_due(own)}
    if not (names := [name for name in table.columns if name in due]):
        return table
    cells = f"""SELECT {SOURCE}, unnest([{", ".join(map(identifier, names))}]) AS cell,
        unnest(range({len(names)})) AS number FROM ({table.sql})"""
    query = f"""SELECT DISTINCT {SOURCE}, number, {_convention()} FROM ({cells})
        WHERE regexp_matches(cell, {literal(_MAY_TELL)})"""
    found: dict[tuple[int, str], list[str]] = defaultdict(list)
    for source, number, convention in db.execute(query).fetchall():
        if convention:
            found[source, names[number]].append(convention)
    sources = []
    for number, source in enumerate(table.sources):
        columns = {
            name: replace(own, seen=together([own.seen, found[number, name]]), surveyed=True)
            for name, own in source.columns.items()
        }
        sources.append(replace(source, columns=columns))
    return replace(table, sources=tuple(sources))


def together(evidence: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(sorted(set().union(*evidence)))


def borrowed(own: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
    """What a column shows and, where it is silent, what others of the same meaning do."""
    return together(kind & {*own} or kind & {*others} for kind in (MARKS, ORDERS))


def _is_due(spelling: Spelling) -> bool:
    return not spelling.surveyed and spelling.sql_type is None


@cache
def _convention() -> str:
    """SQL for the one convention that `cell` allows, or null."""
    # A later step may strip a currency or a unit.
    kinds = (
        (number_forms(ColumnType.DECIMAL), r"[\s\p{Sc}]*(?:_)\D{0,5}", (None, POINT, COMMA)),
        (date_forms(ColumnType.TIMESTAMP, None), r"\s*(?:_)\s*", (DAY_FIRST, MONTH_FIRST)),
    )
    cases = []
    for forms, frame, conventions in kinds:
        patterns: dict[str | None, list[str]] = defaultdict(list)
        for form in forms:
            only, *others = form.readings
            patterns[None if others else only].append(f"(?:{form.pattern})")
        for convention in conventions:
            pattern = literal(frame.replace("_", "|".join(patterns[convention])))
            cases.append(f"WHEN regexp_full_match(cell, {pattern}) THEN {literal(convention)}")
    return f"CASE {' '.join(cases)} END"
