"""Starts the next runs of backfills as earlier ones end."""

from headrace.executions.backfills import step
from headrace.logs import log
from headrace.store import backfills, services
from headrace.store.database import LOST_RACES, OUTAGES
from headrace_scheduler.duty import Duty


class Backfiller(Duty):
    words = (backfills.TRIGGER,)
    sweep_seconds = 60

    async def run_pass(self) -> float | None:
        again = False
        async with self.parts.pool.acquire() as connection:
            for backfill_id in await backfills.needing_a_step(connection):
                try:
                    async with connection.transaction():
                        if not await services.still_leads(connection, self.parts.scheduler_id):
                            return None
                        again |= await step(connection, self.parts.plans, backfill_id)
                except (*OUTAGES, *LOST_RACES):
                    raise
                except Exception:
                    log.exception("backfill held up", backfill=str(backfill_id))
        return 0 if again else None
