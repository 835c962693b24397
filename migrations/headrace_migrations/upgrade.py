"""Brings a database to the newest schema."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, NullPool, text
from sqlalchemy.ext.asyncio import create_async_engine

from headrace.store.database import connect

T = TypeVar("T")


def configuration() -> Config:
    config = Config()
    config.set_main_option("script_location", "headrace_migrations:.")
    return config


def in_transaction(database_url: str, work: Callable[[Connection], T]) -> T:
    async def run() -> T:
        engine = create_async_engine(
            "postgresql+asyncpg://", async_creator=lambda: connect(database_url), poolclass=NullPool
        )
        async with engine.begin() as connection:
            return await connection.run_sync(work)

    return asyncio.run(run())


def upgrade(database_url: str) -> None:
    """All or nothing. Of several that start at once, the others wait and then find no work."""

    def migrate(connection: Connection) -> None:
        connection.execute(text("SELECT pg_advisory_xact_lock(0, 0)"))
        config = configuration()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")

    in_transaction(database_url, migrate)
