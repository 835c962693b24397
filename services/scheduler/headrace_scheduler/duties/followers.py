"""Starts the pipelines that run after others."""

from headrace.store import followers, services
from headrace.triggers.following import follow_ends
from headrace_scheduler.duty import Duty


class Followers(Duty):
    words = (followers.ENDED,)
    sweep_seconds = 60

    async def run_pass(self) -> float | None:
        async with self.parts.pool.acquire() as connection, connection.transaction():
            leads = await services.still_leads(connection, self.parts.scheduler_id)
            return 0 if leads and await follow_ends(connection, self.parts.plans) else None
