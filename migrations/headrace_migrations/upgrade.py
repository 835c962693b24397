"""Brings a database to the newest schema."""

import asyncio
import pkgutil
from pathlib import Path

import asyncpg

from headrace.store.database import connect


def _newest() -> str:
    """A revision's file is named after it, and revisions are numbered in order."""
    files = pkgutil.iter_modules([str(Path(__file__).with_name("versions"))])
    return max(file.name.partition("_")[0] for file in files)


async def _revision(database_url: str) -> str | None:
    connection = await connect(database_url)
    try:
        revision: str | None = await connection.fetchval("SELECT version_num FROM alembic_version")
    except asyncpg.UndefinedTableError:
        return None
    finally:
        await connection.close()
    return revision


def upgrade(database_url: str) -> None:
    """All or nothing. Of several that start at once, the others wait and then find no work."""
    if asyncio.run(_revision(database_url)) != _newest():
        # Loading Alembic would be a good part of every start.
        from headrace_migrations.running import in_transaction, migrate

        in_transaction(database_url, migrate)
