"""Sends the reports of all of a worker's attempts, as one message at a time."""

import asyncio

from arq.connections import ArqRedis

from headrace.bus import reports as stream
from headrace.bus.redis import OUTAGES, dedicated
from headrace.logs import log
from headrace_worker.journal import Journal

_GATHER_SECONDS = 0.02


class Reporter:
    def __init__(self, redis: ArqRedis) -> None:
        self._redis = dedicated(redis)
        self._with_news: dict[Journal, None] = {}
        self._suspects: list[Journal] = []
        self._due = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None

    def notice(self, journal: Journal, urgent: bool) -> None:
        self._with_news[journal] = None
        if urgent:
            self._due.set()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._due.set)

    def suspect(self, journal: Journal) -> None:
        """Its oldest report has waited long, so Redis may have lost it."""
        self._suspects.append(journal)
        self._due.set()

    async def run(self) -> None:
        try:
            await self._send_for_ever()
        finally:
            await self._redis.aclose()

    async def _send_for_ever(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            if self._timer:
                self._timer.cancel()
            journals, self._with_news, self._timer = self._with_news, {}, None
            try:
                await self._send(journals)
            except OUTAGES as error:
                log.warning("waiting for Redis", error=repr(error))
                self._with_news.update(journals)
                await asyncio.sleep(0.25)
                self._due.set()

    async def _send(self, journals: dict[Journal, None]) -> None:
        suspects, self._suspects = self._suspects, []
        for journal in suspects:
            oldest = next(iter(journal.message_ids.values()), None)
            if oldest and not await stream.holds(self._redis, oldest):
                journal.message_ids.clear()
                journals[journal] = None
        sealed = {journal: journal.seal() for journal in journals}
        if reports := [report for unsent in sealed.values() for report in unsent]:
            message_id = await stream.append(self._redis, reports)
            for journal, unsent in sealed.items():
                journal.streamed(unsent, message_id)
