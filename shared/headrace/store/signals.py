"""Wake-ups between the services, over Postgres's NOTIFY.

A signal leaves with the transaction that sends it. It is only a hint: each listener also looks at
the tables when it connects, and now and then.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from headrace.logs import log
from headrace.store.database import OUTAGES, Connection, Db, connect

SCHEDULER = "headrace_scheduler"
"""These duties of the scheduler have work."""
ADMIT = "admit"
ALARMS = "alarms"
FREED = "freed"
"""A slot or a lock is free, which matters only if something waits for one."""
SETTLED = "headrace_settled"
"""These executions are final, or await approval."""
PROGRESS = "headrace_progress"
"""These executions have new events or logs."""

_WORDS_PER_SIGNAL = 100
_PING_SECONDS = 10

Signal = tuple[str, Sequence[object]]
"""A channel, and the words to send on it."""


LOOK = "look"
"""To a worker: something has happened to one of your executions."""


def worker_channel(worker_id: int) -> str:
    """Its words are `LOOK`, the id of a child that has ended, or `EXECUTION:ATTEMPT:NUMBER` for a
    report that has been recorded."""
    return f"headrace_worker_{worker_id}"


def packed(signals: Iterable[Signal]) -> tuple[list[str], list[str]]:
    """Channels and payloads for NOTIFY. A signal without words is not sent."""
    channels, payloads = [], []
    for channel, words in signals:
        for start in range(0, len(words), _WORDS_PER_SIGNAL):
            channels.append(channel)
            payloads.append(" ".join(map(str, words[start : start + _WORDS_PER_SIGNAL])))
    return channels, payloads


async def send(db: Db, *signals: Signal) -> None:
    for channel, payload in zip(*packed(signals), strict=True):
        await db.execute("SELECT pg_notify($1, $2)", channel, payload)


async def listen(
    database_url: str,
    handlers: Mapping[str, Callable[[list[str]], None]],
    on_connect: Callable[[Connection], Awaitable[None]],
) -> None:
    """Hand each signal's words to its channel's handler, for ever, through any outage."""

    def dispatch(connection: Any, pid: int, channel: str, payload: object) -> None:
        handlers[channel](str(payload).split())

    while True:
        try:
            connection = await connect(database_url)
            try:
                for channel in handlers:
                    await connection.add_listener(channel, dispatch)
                await on_connect(connection)
                await _until_lost(connection)
            finally:
                connection.terminate()
        except OUTAGES as error:
            log.warning("not listening to Postgres", error=str(error))
        await asyncio.sleep(0.5)


async def _until_lost(connection: Connection) -> None:
    lost = asyncio.Event()
    connection.add_termination_listener(lambda _: lost.set())
    while not lost.is_set():
        # A peer that vanished sends no goodbye.
        await connection.execute("SELECT", timeout=_PING_SECONDS)
        with suppress(TimeoutError):
            await asyncio.wait_for(lost.wait(), _PING_SECONDS)
