"""Keeps the scheduler's lease, and runs the duties for as long as it leads."""

import asyncio
from collections.abc import Sequence

from headrace.process import stop_tasks
from headrace.store import services
from headrace.store.database import Connection
from headrace.store.services import Presence
from headrace_scheduler.duty import Duty, Parts

LEAD = "lead"
"""The signal of a leader that stops."""


class Leadership(Duty):
    words = (LEAD,)

    def __init__(self, parts: Parts, presence: Presence, duties: Sequence[type[Duty]]) -> None:
        super().__init__(parts)
        self._presence = presence
        self._kinds = duties
        self._duties: dict[Duty, asyncio.Task[None]] = {}

    def hear(self, words: list[str]) -> None:
        super().hear(words)
        for duty in self._duties:
            duty.hear(words)

    async def connected(self, connection: Connection) -> None:
        """Signals may have been missed, so every duty looks for itself."""
        await services.hold_presence(connection, self._presence)
        self.hear([LEAD, *(word for kind in self._kinds for word in kind.words)])

    async def run_pass(self) -> float:
        pool, lease = self.parts.pool, self.parts.settings.lease_seconds
        leads = await services.renew(pool, self._presence, lease)
        if not leads:
            # A pass that began before the lead was lost must not write once it is won back.
            await self.step_down()
            async with pool.acquire() as connection, connection.transaction():
                leads = await services.take_lead(connection, self._presence)
        if leads and not self._duties:
            duties = (kind(self.parts) for kind in self._kinds)
            self._duties = {duty: asyncio.create_task(duty.repeat()) for duty in duties}
        return lease / 5 if leads else min(lease / 5, 1)

    async def step_down(self) -> None:
        tasks, self._duties = self._duties.values(), {}
        await stop_tasks(tasks)
