"""Runs the jobs of one stage, in series or in parallel."""

import asyncio
from collections import Counter, deque
from contextlib import suppress
from datetime import datetime, timedelta

from headrace.model.reports import WHOLE_JOB, now
from headrace.model.states import JobStatus
from headrace.planning.plan import PlannedJob
from headrace_worker.attempt import Attempt
from headrace_worker.opening import is_ready, open_job, sum_up
from headrace_worker.tries import run_work
from headrace_worker.work import Work

_SHORT_WAIT = timedelta(seconds=1)
"""A wait that ends sooner is not worth giving up the slot for."""
_LINGER_SECONDS = 0.05
"""How long a slot is kept for children, which are often quick."""


class StageRun:
    def __init__(self, attempt: Attempt, index: int) -> None:
        self._attempt = attempt
        self._stage = attempt.plan.definition.stages[index]
        self._jobs = attempt.plan.stages[index]
        self._unopened = [job for job in self._jobs if not attempt.record(job.name).status.final]
        self._queue: deque[Work] = deque()
        self._running: dict[asyncio.Task[None], Work] = {}
        self._items_left: Counter[str] = Counter()
        self._looked_at = now()

    async def run(self) -> None:
        """Return when every job has its final state, or raise `Paused`."""
        attempt = self._attempt
        try:
            while not (reason := attempt.interruption(self._stage)):
                attempt.orders.changed.clear()
                self._looked_at = now()
                self._collect()
                if not attempt.orders.hand_over:
                    self._start_what_can()
                if not (self._running or self._queue or self._unopened):
                    return
                await self._wait()
        finally:
            for task in self._running:
                task.cancel()
            if self._running:
                await asyncio.gather(*self._running, return_exceptions=True)
        names = {job.name for job in self._jobs}
        begun = [r for r in attempt.records.values() if r.name in names and r.started_at]
        for record in (*begun, *(attempt.record(job.name) for job in self._jobs)):
            if not record.status.final:
                attempt.conclude(record, JobStatus.CANCELLED, reason)

    def _collect(self) -> None:
        for task in [task for task in self._running if task.done()]:
            record = self._running.pop(task).record
            task.result()
            if record.item != WHOLE_JOB:
                self._items_left[record.name] -= 1
                if not self._items_left[record.name]:
                    sum_up(self._attempt, self._attempt.record(record.name))

    def _start_what_can(self) -> None:
        while self._has_room():
            if self._queue:
                work = self._queue.popleft()
                task = asyncio.create_task(self._run(work))
                self._running[task] = work
            elif job := self._next_job():
                works = open_job(self._attempt, job)
                self._items_left[job.name] = len(works)
                self._queue += works
            else:
                return

    async def _run(self, work: Work) -> None:
        try:
            await run_work(work)
        finally:
            self._attempt.orders.changed.set()

    def _next_job(self) -> PlannedJob | None:
        for at, job in enumerate(self._unopened):
            if is_ready(self._attempt, job):
                return self._unopened.pop(at)
            if not self._stage.parallel:
                break
        return None

    def _has_room(self) -> bool:
        if self._stage.parallel:
            return len(self._running) < self._attempt.plan.definition.max_parallel_jobs
        return not self._running or ((moment := self._proceed_at()) is not None and moment <= now())

    def _proceed_at(self) -> datetime | None:
        """When a serial stage stops waiting for the job that it started last."""
        if self._stage.proceed_after is None or not self._running:
            return None
        newest = next(reversed(self._running.values())).record.started_at or now()
        return newest + timedelta(seconds=self._stage.proceed_after)

    def _own_alarms(self) -> list[datetime]:
        alarms = [] if self._stage.always else [self._attempt.deadline]
        if (self._queue or self._unopened) and (at := self._proceed_at()) and at > self._looked_at:
            alarms.append(at)
        return [alarm for alarm in alarms if alarm]

    async def _wait(self) -> None:
        """Until something changes. If only waits are left, and no short one, pause instead."""
        attempt, works = self._attempt, self._running.values()
        alarms = self._own_alarms()
        if all(work.idle for work in works):
            if attempt.orders.hand_over:
                raise attempt.pause(now())
            until = min([*alarms, *(work.wake_at for work in works if work.wake_at)], default=None)
            if until is None or until > now() + _SHORT_WAIT:
                awaited = [work.record for work in works if not work.record.retry_at]
                children = tuple(record.child for record in awaited if record.child)
                if not children or not await self._changes_within(_LINGER_SECONDS):
                    raise attempt.pause(until, children)
                return
        await self._changes_within((min(alarms) - now()).total_seconds() if alarms else None)

    async def _changes_within(self, seconds: float | None) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await self._attempt.orders.changed.wait()
        return False
