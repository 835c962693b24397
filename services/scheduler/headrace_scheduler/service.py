"""The scheduler's process."""

import asyncio
from contextlib import suppress

from headrace.bus.redis import open_redis
from headrace.executions.plans import Plans
from headrace.process import run_service, stop_tasks
from headrace.settings import Settings
from headrace.store import services, signals
from headrace.store.database import OUTAGES, impatient, open_migrated_pool
from headrace_scheduler.duties import all_duties
from headrace_scheduler.duty import Parts
from headrace_scheduler.leadership import LEAD, Leadership


async def serve(settings: Settings, stop: asyncio.Event) -> None:
    pool = await open_migrated_pool(
        settings.database_url,
        10,
        **impatient(settings.lease_seconds),
        # Its statements are planned once, perhaps while the tables are still empty.
        plan_cache_mode="force_generic_plan",
        enable_seqscan="off",
    )
    redis = await open_redis(settings.redis_url)
    presence = services.Presence("scheduler")
    leadership = Leadership(
        Parts(presence.id, settings, pool, redis, Plans()), presence, all_duties()
    )
    handlers = {signals.SCHEDULER: leadership.hear}
    async with asyncio.TaskGroup() as group:
        listening = signals.listen(settings.database_url, handlers, leadership.connected)
        tasks = [group.create_task(leadership.repeat()), group.create_task(listening)]
        await stop.wait()
        await stop_tasks(tasks)
    await leadership.step_down()
    with suppress(*OUTAGES):
        async with asyncio.timeout(2):
            await services.retire(pool, presence)
            await signals.send(pool, (signals.SCHEDULER, [LEAD]))
    pool.terminate()
    await redis.aclose()


def main() -> None:
    run_service("scheduler", serve)
