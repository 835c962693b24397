"""Rejects batches whose approval step has expired."""

from headrace.executions.approval import expire
from headrace.store import approvals
from headrace_scheduler.duty import Duty


class Expiry(Duty):
    words = (approvals.EXPIRY,)
    sweep_seconds = 60

    async def run_pass(self) -> float | None:
        if (first := await approvals.next_to_expire(self.parts.pool)) is None:
            return None
        batch_id, seconds = first
        if seconds <= 0:
            async with self.parts.pool.acquire() as connection, connection.transaction():
                await expire(connection, batch_id)
        return max(seconds, 0.01)
