"""Fires schedules.

Postgres holds each schedule's next tick, and APScheduler one alarm, for the earliest of them. So no
schedule is in memory between its ticks, and none is loaded because another has changed.
"""

from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from headrace.model.reports import now
from headrace.store import schedules, services
from headrace.triggers.ticking import fire_due
from headrace_scheduler.duty import Duty, Parts

_GRACE = timedelta(seconds=2)
"""A tick is missed if it is older than this when a pass begins, however long the pass takes."""
_WHILE_EDITED = 0.05


class Ticker(Duty):
    words = (schedules.CHANGED, schedules.RUN_ENDED)
    sweep_seconds = 60

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self._timer = AsyncIOScheduler(timezone=UTC)
        self._has_queue = True

    def hear(self, words: list[str]) -> None:
        if self._has_queue or schedules.CHANGED in words:
            super().hear(words)

    async def repeat(self) -> None:
        self._timer.start()
        try:
            await super().repeat()
        finally:
            self._timer.shutdown(wait=False)

    async def _ring(self) -> None:
        self.hear([schedules.CHANGED])

    async def _fire_some(self, missed_until: datetime) -> bool:
        async with self.parts.pool.acquire() as connection, connection.transaction():
            leads = await services.still_leads(connection, self.parts.scheduler_id)
            return leads and await fire_due(connection, self.parts.plans, now(), missed_until)

    async def run_pass(self) -> float | None:
        self._has_queue = True
        missed_until = now() - _GRACE
        while await self._fire_some(missed_until):
            pass
        earliest, self._has_queue = await schedules.outlook(self.parts.pool)
        if earliest and earliest <= now():
            return _WHILE_EDITED
        self._timer.remove_all_jobs()
        if earliest:
            self._timer.add_job(self._ring, "date", run_date=earliest, misfire_grace_time=None)
        return None
