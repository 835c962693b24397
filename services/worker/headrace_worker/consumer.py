"""Takes attempts from this worker's arq queue."""

import asyncio
import json
from contextlib import suppress
from typing import Any
from uuid import UUID

from arq.connections import ArqRedis
from arq.worker import Worker, func

from headrace.bus import queue
from headrace.bus.redis import BLOCK_SECONDS, OUTAGES
from headrace.logs import log
from headrace_worker.holdings import Holdings

_NEVER = 100 * 365 * 86400


class Consumer(Worker):
    """arq's worker, less its polling: this one blocks on its queue, and outlives Redis.

    The queue is its own and the scheduler counts its slots, so it needs none of arq's locks.
    """

    def __init__(self, redis: ArqRedis, worker_id: int, holdings: Holdings) -> None:
        async def run_execution(ctx: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
            execution_id, attempt = args
            await asyncio.wait([holdings.take(UUID(execution_id), attempt)])

        super().__init__(
            [func(run_execution, name=queue.FUNCTION, keep_result=0, timeout=_NEVER, max_tries=1)],
            queue_name=queue.queue_name(worker_id),
            redis_pool=redis,
            handle_signals=False,
            keep_result=0,
            retry_jobs=False,
            log_results=False,
            job_serializer=queue.serialize,
            job_deserializer=json.loads,
        )

    async def main(self) -> None:
        async with asyncio.TaskGroup() as jobs:
            while True:
                try:
                    popped = await self.pool.bzpopmin(self.queue_name, BLOCK_SECONDS)
                except OUTAGES as error:
                    log.warning("waiting for Redis", error=repr(error))
                    await asyncio.sleep(0.5)
                    continue
                if popped:
                    jobs.create_task(self._run_job(popped[1].decode(), int(popped[2])))

    async def _run_job(self, job_id: str, score: int) -> None:
        # The lease finds in Postgres any attempt whose message is lost here.
        with suppress(*OUTAGES):
            await self.run_job(job_id, score)
