"""The transaction in which users, credentials and roles change."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from headrace.store.database import Connection, Pool
from headrace.store.users import lock_accounts


@asynccontextmanager
async def changing_accounts(pool: Pool) -> AsyncIterator[Connection]:
    async with pool.acquire() as connection, connection.transaction():
        await lock_accounts(connection)
        yield connection
