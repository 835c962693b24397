"""Runs queries that were built with SQLAlchemy Core on an asyncpg connection."""

from typing import Any

from asyncpg import Record
from sqlalchemy import ClauseElement
from sqlalchemy.dialects.postgresql.asyncpg import PGDialect_asyncpg
from sqlalchemy.sql.compiler import SQLCompiler

from headrace.store.database import Db, Pool

_DIALECT = PGDialect_asyncpg()  # type: ignore[no-untyped-call]


def render(statement: ClauseElement) -> tuple[str, list[Any]]:
    """The SQL of a query or of DDL, and the values of its parameters."""
    compiled = statement.compile(dialect=_DIALECT)
    if not isinstance(compiled, SQLCompiler):
        return str(compiled), []
    expanded = compiled.construct_expanded_state()
    return expanded.statement, list(expanded.positional_parameters)


async def fetch(db: Db, statement: ClauseElement) -> list[Record]:
    sql, values = render(statement)
    return await db.fetch(sql, *values)


async def fetch_planned_afresh(pool: Pool, statement: ClauseElement) -> list[Record]:
    """For filters on a large table: a plan that was kept for common values scans for a rare one."""
    async with pool.acquire() as connection, connection.transaction():
        await connection.execute("SET LOCAL plan_cache_mode = force_custom_plan")
        return await fetch(connection, statement)
