"""The arq queues: one for each worker, holding the attempts that the scheduler has given it."""

import json
from collections.abc import Sequence
from typing import Any

from arq.connections import ArqRedis
from arq.constants import job_key_prefix
from arq.jobs import serialize_job
from arq.utils import timestamp_ms

from headrace.model.queue import Ticket

FUNCTION = "run_execution"
# A worker also finds its executions in Postgres, so a message that expires loses nothing.
_LIFE_SECONDS = 600


def queue_name(worker_id: int) -> str:
    return f"headrace:queue:{worker_id}"


def serialize(job: dict[str, Any]) -> bytes:
    return json.dumps(job, default=str).encode()


async def enqueue(redis: ArqRedis, tickets: Sequence[Ticket]) -> None:
    """As arq's `enqueue_job` does, but all in one round trip instead of three for each."""
    at = timestamp_ms()
    queues: dict[str, dict[str, int]] = {}
    async with redis.pipeline(transaction=False) as pipe:
        for ticket in tickets:
            job_id = f"{ticket.execution_id}:{ticket.attempt}"
            arguments = (str(ticket.execution_id), ticket.attempt)
            job = serialize_job(FUNCTION, arguments, {}, None, at, serializer=serialize)
            pipe.setex(job_key_prefix + job_id, _LIFE_SECONDS, job)
            queues.setdefault(queue_name(ticket.worker_id), {})[job_id] = at
        for name, jobs in queues.items():
            pipe.zadd(name, jobs)
            pipe.expire(name, _LIFE_SECONDS)
        await pipe.execute()
