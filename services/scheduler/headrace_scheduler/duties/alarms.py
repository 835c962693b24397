"""Queues executions whose `start_at` has come, or whose wait is over."""

from headrace.store import queue, signals
from headrace_scheduler.duty import Duty


class Alarms(Duty):
    words = (signals.ALARMS,)

    async def run_pass(self) -> float | None:
        pool = self.parts.pool
        if await queue.wake_due(pool):
            await signals.send(pool, (signals.SCHEDULER, [signals.ADMIT]))
        seconds = await queue.seconds_to_next_wake(pool)
        return None if seconds is None else max(seconds, 0.002)
