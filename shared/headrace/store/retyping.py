"""Stored values that Postgres would cut, rather than refuse, when their column changes type."""

from headrace.data.engine import identifier
from headrace.model.tables import Column, Table
from headrace.store.database import Connection
from headrace.store.mart import live, past

_DATE_ALONE = r"^\S{10}([T ]00:00(:00(\.0+)?)?(Z|\+00(:00)?)?)?\s*$"


async def first_with_time(connection: Connection, table: Table, column: Column) -> str | None:
    """A value, present or past, that has a time of day."""
    selects = (f"SELECT {identifier(column.name)}::text AS v FROM {t(table)}" for t in (live, past))
    query = f"SELECT v FROM ({' UNION ALL '.join(selects)}) t WHERE v ~ ':' AND v !~ $1 LIMIT 1"
    value: str | None = await connection.fetchval(query, _DATE_ALONE)
    return value
