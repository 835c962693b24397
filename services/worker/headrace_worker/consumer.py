"""Takes attempts from this worker's arq queue."""

import asyncio
import json
from contextlib import suppress
from typing import Any
from uuid import UUID

from arq.connections import ArqRedis
from arq.constants import job_key_prefix, retry_key_prefix
from arq.worker import Worker, func

from headrace.bus import queue
from headrace.bus.redis import BLOCK_SECONDS, OUTAGES
from headrace.logs import log
from headrace_worker.holdings import Holdings

_NEVER = 100 * 365 * 86400
_MOST_AT_ONCE = 100
_KEY_PREFIXES = (job_key_prefix, retry_key_prefix)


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
        self._ended: list[str] = []

    async def main(self) -> None:
        async with asyncio.TaskGroup() as jobs:
            while True:
                try:
                    for job_id, score in await self._pop():
                        jobs.create_task(self._run_job(job_id.decode(), int(score)))
                except OUTAGES as error:
                    log.warning("waiting for Redis", error=repr(error))
                    await asyncio.sleep(0.5)

    async def _pop(self) -> list[tuple[bytes, float]]:
        """Wait for a job, and take all that are there. Ended jobs are deleted on the same trip."""
        ended, self._ended = self._ended, []
        async with self.pool.pipeline(transaction=False) as pipe:
            if ended:
                pipe.delete(*(prefix + each for each in ended for prefix in _KEY_PREFIXES))
            pipe.bzpopmin(self.queue_name, BLOCK_SECONDS)
            pipe.zpopmin(self.queue_name, _MOST_AT_ONCE)
            *_, first, rest = await pipe.execute()
        return [first[1:], *rest] if first else list(rest)

    async def _run_job(self, job_id: str, score: int) -> None:
        # The lease finds in Postgres any attempt whose message is lost here.
        with suppress(*OUTAGES):
            await self.run_job(job_id, score)

    async def finish_job(self, job_id: str, *args: Any, **kwargs: Any) -> None:
        self._ended.append(job_id)
