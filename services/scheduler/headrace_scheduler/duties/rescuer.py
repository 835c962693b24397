"""Takes executions back from workers whose lease has run out."""

import time

from headrace.executions.rescue import rescue
from headrace.store import services, transitions
from headrace_scheduler.duties.recorder import drain
from headrace_scheduler.duty import Duty, Parts


class Rescuer(Duty):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self._steady_since = self._last_look = time.monotonic()

    async def run_pass(self) -> float:
        pool, settings = self.parts.pool, self.parts.settings
        period = settings.lease_seconds / 8
        orphans = await transitions.orphans(pool)
        now = time.monotonic()
        # After an outage, workers get one lease's time to renew: they were cut off as well.
        if now - self._last_look > 3 * period:
            self._steady_since = now
        self._last_look = now
        if now - self._steady_since < settings.lease_seconds:
            return period
        if orphans:
            await transitions.end_commits_of(pool, orphans)
            await drain(self.parts)
            async with pool.acquire() as connection, connection.transaction():
                if await services.still_leads(connection, self.parts.scheduler_id):
                    await rescue(connection, settings)
        await services.drop_expired(pool)
        return period
