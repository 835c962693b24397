"""Locks the tables of a batch, in code order: those that it writes, and those that it checks."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from headrace.store.database import Connection, Pool
from headrace.store.tables import Locked, lock_table, related

_turns: WeakValueDictionary[tuple[int, str], asyncio.Lock] = WeakValueDictionary()


@asynccontextmanager
async def take_turn(pool: Pool, codes: Collection[str]) -> AsyncIterator[None]:
    """Queue inside this process first, or the batches behind a long one would empty the pool."""
    async with AsyncExitStack() as stack:
        for code in sorted(codes):
            await stack.enter_async_context(_turns.setdefault((id(pool), code), asyncio.Lock()))
        yield


async def lock_tables(connection: Connection, codes: Collection[str]) -> dict[str, Locked]:
    locked: dict[str, Locked] = {}
    # A reference may be declared between the look and the lock.
    while missing := ({*codes} | await related(connection, codes)) - locked.keys():
        for code in sorted(missing):
            locked[code] = await lock_table(connection, code, to_write=code in codes)
    return locked
