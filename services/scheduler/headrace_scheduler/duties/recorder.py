"""Moves reports from the stream into Postgres."""

import time
from collections.abc import Sequence

import asyncpg

from headrace.bus import reports as stream
from headrace.bus.redis import BLOCK_SECONDS, dedicated
from headrace.executions.record import record
from headrace.logs import log
from headrace.model.reports import Ending, Report
from headrace.model.states import Status
from headrace.store.database import UNSTORABLE, Pool
from headrace_scheduler.duty import Duty, Parts

_GATHER_SECONDS = 0.03
_TRIM_SECONDS = 1
_BAD_REPORT = (*UNSTORABLE, asyncpg.IntegrityConstraintViolationError)


def _is_urgent(report: Report) -> bool:
    return report.awaited or report.ending is not None or report.pause is not None


async def _record(pool: Pool, reports: Sequence[Report]) -> None:
    async with pool.acquire() as connection, connection.transaction():
        await record(connection, reports)


async def record_all(pool: Pool, reports: Sequence[Report]) -> None:
    """A report that Postgres refuses fails its own execution, and holds up no other."""
    try:
        await _record(pool, reports)
    except _BAD_REPORT:
        for report in reports:
            try:
                await _record(pool, [report])
            except _BAD_REPORT as error:
                log.exception("report refused", execution=str(report.execution_id))
                ending = Ending(Status.FAILED, f"A report could not be recorded: {error!a}")
                empty = Report(report.execution_id, report.attempt, report.number, ending=ending)
                await _record(pool, [empty])


async def drain(parts: Parts) -> None:
    """Record all that is in the stream now. Recording twice does no harm."""
    position = stream.START
    for _ in range(await stream.length(parts.redis) // stream.MESSAGES_PER_READ + 1):
        position, reports = await stream.read(parts.redis, position)
        await record_all(parts.pool, reports)


class Recorder(Duty):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self._redis = dedicated(parts.redis)
        self._position = stream.START
        self._trimmed_at = 0.0

    async def repeat(self) -> None:
        try:
            await super().repeat()
        finally:
            await self._redis.aclose()

    async def run_pass(self) -> float:
        redis = self._redis
        position, reports = await stream.read(redis, self._position, BLOCK_SECONDS)
        # Reports that nobody waits for are gathered, since a transaction costs more than a row.
        until = time.monotonic() + _GATHER_SECONDS
        fresh = reports
        while fresh and not any(map(_is_urgent, fresh)) and (left := until - time.monotonic()) > 0:
            position, fresh = await stream.read(redis, position, left)
            reports = reports + fresh
        if reports:
            await record_all(self.parts.pool, reports)
        self._position = position
        if position != stream.START and time.monotonic() - self._trimmed_at > _TRIM_SECONDS:
            await stream.trim(redis, position)
            # A stream that was lost and made again may number its messages lower.
            self._position, self._trimmed_at = stream.START, time.monotonic()
        return 0
