"""Keeps the worker's lease, and stops its work before that can run out."""

import asyncio
import time
from contextlib import suppress

from headrace.logs import log
from headrace.store import services, signals
from headrace.store.database import OUTAGES, Connection
from headrace_worker.attempt import Parts
from headrace_worker.holdings import Holdings

_BUSY_SECONDS = 0.5
"""The time between looks at Postgres while anything is held."""


class Lease:
    def __init__(self, parts: Parts, presence: services.Presence, holdings: Holdings) -> None:
        self._parts = parts
        self._presence = presence
        self._holdings = holdings
        self._period = parts.settings.lease_seconds / 5
        self._renewed_at = self._swept_at = -float("inf")
        self._expiry: asyncio.TimerHandle | None = None
        self._due = asyncio.Event()

    def hear(self, words: list[str]) -> None:
        for word in words:
            if word == signals.LOOK:
                self._due.set()
            elif ":" in word:
                self._holdings.receive(word)
            elif ended := self._parts.awaited_children.get(word):
                ended.set()

    async def connected(self, connection: Connection) -> None:
        await services.hold_presence(connection, self._presence)
        await self.renew()
        await signals.send(connection, (signals.SCHEDULER, [signals.ADMIT]))
        self._due.set()

    async def renew(self) -> None:
        seconds, asked_at = self._parts.settings.lease_seconds, time.monotonic()
        await services.renew(self._parts.pool, self._presence, seconds)
        self._renewed_at = asked_at
        if self._expiry:
            self._expiry.cancel()
        # Counted from before the request, and short of the lease, so that it comes before rescue.
        left = asked_at + 0.9 * seconds - time.monotonic()
        self._expiry = asyncio.get_running_loop().call_later(left, self._lose)
        self._parts.sandbox.expire_scripts_at(asked_at + 0.95 * seconds)

    def _lose(self) -> None:
        log.warning("the lease ran out; stopping all work")
        self._holdings.interrupt()

    async def keep(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(self._period, _BUSY_SECONDS)):
                    await self._due.wait()
            try:
                async with asyncio.timeout(2 * self._period):
                    await self._look()
            except OUTAGES as error:
                log.warning("waiting for Postgres", error=repr(error))
                await asyncio.sleep(_BUSY_SECONDS)

    async def _look(self) -> None:
        asked, now = self._due.is_set(), time.monotonic()
        self._due.clear()
        if renewing := now - self._renewed_at >= self._period:
            await self.renew()
        if overdue := now - self._swept_at >= _BUSY_SECONDS * 0.9:
            self._swept_at = now
        if asked or renewing or self._holdings:
            await self._holdings.reconcile(overdue=overdue)
