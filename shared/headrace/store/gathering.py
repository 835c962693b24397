"""Sends one statement for many callers in one round trip, which is most of what it costs."""

import asyncio
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import asyncpg
from asyncpg import Record

from headrace.store.database import OUTAGES, Db


@dataclass(slots=True)
class _Call:
    args: tuple[Any, ...]
    answers: list[asyncio.Future[list[Record]]] = field(default_factory=list)


_Calls = dict[Hashable, _Call]
_waiting: dict[tuple[Db, str], _Calls] = {}
"""By pool and statement, while a sender is at work on it."""
_senders: set[asyncio.Task[None]] = set()


async def fetch_gathered(db: Db, query: str, key: Hashable, *args: Any) -> list[Record]:
    """As `fetch`, for a statement whose rows have a column `key` with the value `key`.

    On a pool, the calls that arrive while one trip is under way all go in the next, and those with
    one key share their rows. No caller gets rows that were read before it asked.
    """
    if not isinstance(db, asyncpg.Pool):
        return await db.fetch(query, *args)
    if (db, query) not in _waiting:
        _waiting[db, query] = {}
        _senders.add(sender := asyncio.create_task(_send_all(db, query)))
        sender.add_done_callback(_senders.discard)
    answer = asyncio.get_running_loop().create_future()
    _waiting[db, query].setdefault(key, _Call(args)).answers.append(answer)
    rows: list[Record] = await answer
    return rows


async def _send_all(db: Db, query: str) -> None:
    try:
        while calls := _waiting[db, query]:
            _waiting[db, query] = {}
            await _send(db, query, calls)
    finally:
        del _waiting[db, query]


async def _send(db: Db, query: str, calls: _Calls) -> None:
    rows: dict[Hashable, list[Record]] = defaultdict(list)
    try:
        for row in await db.fetchmany(query, [call.args for call in calls.values()]):
            rows[row["key"]].append(row)
    except Exception as error:
        if len(calls) > 1 and not isinstance(error, OUTAGES):
            # The whole trip was undone for one caller's fault, which must stay that caller's.
            for key, call in calls.items():
                await _send(db, query, {key: call})
            return
        for answer in (each for call in calls.values() for each in call.answers if not each.done()):
            answer.set_exception(error)
        return
    for key, call in calls.items():
        for answer in (each for each in call.answers if not each.done()):
            answer.set_result(rows[key])
