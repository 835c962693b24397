"""Lets requests sleep until an execution changes."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from uuid import UUID

from headrace.store import signals
from headrace.store.database import Connection

_SWEEP_SECONDS = 5


class Watch:
    def __init__(self) -> None:
        self.changed = asyncio.Event()

    async def wait(self, seconds: float = _SWEEP_SECONDS) -> None:
        """Return when there may be news, or after `seconds` at the latest."""
        with suppress(TimeoutError):
            async with asyncio.timeout(min(seconds, _SWEEP_SECONDS)):
                await self.changed.wait()
        self.changed.clear()


class Watcher:
    def __init__(self) -> None:
        self._watches: dict[tuple[str, str], set[Watch]] = defaultdict(set)
        self.closing = False

    async def run(self, database_url: str) -> None:
        channels = (signals.SETTLED, signals.PROGRESS)
        handlers = {channel: partial(self._wake, channel) for channel in channels}
        await signals.listen(database_url, handlers, self._connected)

    def close(self) -> None:
        """Make those who wait answer now, so that the server can stop."""
        self.closing = True
        self._wake_all()

    @contextmanager
    def watch(self, execution_id: UUID, *channels: str) -> Iterator[Watch]:
        """Enter before reading the execution, so that no change falls in between."""
        watch = Watch()
        keys = [(channel, str(execution_id)) for channel in channels]
        for key in keys:
            self._watches[key].add(watch)
        try:
            yield watch
        finally:
            for key in keys:
                self._watches[key].discard(watch)
                if not self._watches[key]:
                    del self._watches[key]

    def _wake(self, channel: str, execution_ids: list[str]) -> None:
        for execution_id in execution_ids:
            for watch in self._watches.get((channel, execution_id), ()):
                watch.changed.set()

    async def _connected(self, connection: Connection) -> None:
        self._wake_all()

    def _wake_all(self) -> None:
        for watches in self._watches.values():
            for watch in watches:
                watch.changed.set()
