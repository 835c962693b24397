"""Runs Alembic on an asyncpg connection."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, NullPool, text
from sqlalchemy.ext.asyncio import create_async_engine

from headrace.store.database import connect

T = TypeVar("T")


def in_transaction(database_url: str, work: Callable[[Connection], T]) -> T:
    async def run() -> T:
        engine = create_async_engine(
            "postgresql+asyncpg://", async_creator=lambda: connect(database_url), poolclass=NullPool
        )
        async with engine.begin() as connection:
            return await connection.run_sync(work)

    return asyncio.run(run())


def migrate(connection: Connection) -> None:
    connection.execute(text("SELECT pg_advisory_xact_lock(0, 0)"))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "headrace_migrations:.")
    command.upgrade(config, "head")
