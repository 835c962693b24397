"""The declarations of tables. A table's row here is also the lock on its rows."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from headrace.errors import NotFound, nearest
from headrace.model.fields import shown
from headrace.model.scalars import storable
from headrace.model.tables import Table
from headrace.store.database import Connection, Db


@dataclass(frozen=True, slots=True)
class Locked:
    """A table that nobody else can write to or change until the transaction ends."""

    table: Table
    copy: dict[str, Any] | None
    history_after: int


@lru_cache(maxsize=2000)
def _parsed(declaration: str) -> Table:
    return Table.model_validate_json(declaration)


async def all_tables(db: Db) -> dict[str, Table]:
    """By code in upper case, in that order."""
    rows = await db.fetch('SELECT code, declaration::text FROM tables ORDER BY code COLLATE "C"')
    return {code: _parsed(declaration) for code, declaration in rows}


async def get_table(db: Db, code: str) -> Table:
    query = "SELECT declaration::text FROM tables WHERE code = $1"
    if (declaration := await db.fetchval(query, storable(code).upper())) is None:
        raise await _not_found(db, code)
    return _parsed(declaration)


async def _not_found(db: Db, code: str) -> NotFound:
    codes = [row["code"] for row in await db.fetch("SELECT code FROM tables ORDER BY code")]
    return NotFound(f"There is no table {shown(code)}{nearest(code, codes)}")


async def related(db: Db, codes: Collection[str]) -> set[str]:
    """The tables that these reference, and those that reference them."""
    query = """
        SELECT unnest(refers_to) AS code FROM tables WHERE code = ANY($1)
        UNION SELECT code FROM tables WHERE refers_to && $1
    """
    return {row["code"] for row in await db.fetch(query, list(codes))}


async def lock_table(connection: Connection, code: str, *, to_write: bool = True) -> Locked:
    """Readers never wait for this, and unlike LOCK TABLE it neither waits for nor stops vacuum."""
    query = "SELECT declaration::text, copy, history_after FROM tables WHERE code = $1 FOR "
    mode = "UPDATE" if to_write else "SHARE"
    if (row := await connection.fetchrow(query + mode, storable(code).upper())) is None:
        raise await _not_found(connection, code)
    return Locked(_parsed(row["declaration"]), row["copy"], row["history_after"])


async def save_table(connection: Connection, table: Table, *, new_history: bool) -> None:
    query = """
        INSERT INTO tables (code, declaration, refers_to, history_after)
        VALUES ($1, $2, $3, nextval('batch_numbers'))
        ON CONFLICT (code) DO UPDATE SET
            declaration = $2, refers_to = $3, revision = tables.revision + 1, updated_at = now(),
            history_after = CASE WHEN $4 THEN excluded.history_after ELSE tables.history_after END
    """
    declaration = table.model_dump(mode="json", exclude_defaults=True)
    targets = sorted({column.target[0] for column in table.columns if column.target})
    await connection.execute(query, table.code.upper(), declaration, targets, new_history)


async def forget_table(connection: Connection, code: str) -> None:
    await connection.execute("DELETE FROM tables WHERE code = $1", code.upper())


async def history_after(db: Db, code: str) -> int:
    number: int = await db.fetchval(
        "SELECT history_after FROM tables WHERE code = $1", code.upper()
    )
    return number


async def save_copy(connection: Connection, code: str, copy: dict[str, Any] | None) -> None:
    await connection.execute("UPDATE tables SET copy = $2 WHERE code = $1", code.upper(), copy)
