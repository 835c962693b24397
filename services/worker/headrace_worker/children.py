"""The executions that an attempt's jobs start."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from headrace.access.caller import Caller
from headrace.access.pipelines import may_edit
from headrace.definition.pipeline import choose_origin
from headrace.errors import Cancelled, JobFailed
from headrace.executions import start as starting
from headrace.executions.again import has_same_input, keep_results
from headrace.executions.cancel import cancel
from headrace.executions.plans import Plans
from headrace.jobs.context import ChildOutcome, ChildRequest
from headrace.model.reports import JobRecord
from headrace.model.states import Mode, Status
from headrace.planning.plan import PlannedJob
from headrace.store import executions, transitions
from headrace.store.database import Connection, patiently
from headrace.store.pipelines import Pipeline, get_pipeline
from headrace.store.secrets import SEALED_VARIABLES, save_variables
from headrace_worker.attempt import Attempt
from headrace_worker.rights import child_caller

_SWEEP_SECONDS = 5


def _mode(parents: Mode, caller: Caller, child: Pipeline) -> Mode:
    """Only an editor gets the child's data units kept. A test stays one, or it would commit."""
    return Mode.RUN if parents is Mode.DEBUG and not may_edit(caller, child) else parents


async def start(
    attempt: Attempt, planned: PlannedJob, record: JobRecord, request: ChildRequest
) -> UUID:
    """Each try of a job starts one child, however often the try is taken up again."""
    parts, parent = attempt.parts, attempt.execution
    ancestors = (*parent.ancestors, parent.id)
    if len(ancestors) > parts.settings.max_flow_depth:
        limit = parts.settings.limit("max_flow_depth")
        raise JobFailed(f"Running {request.pipeline} would nest pipelines past {limit}.")
    is_cleanup = attempt.plan.definition.stages[planned.stage].always

    async def add() -> UUID:
        async with parts.pool.acquire() as connection, connection.transaction():
            status = await executions.lock_attempt(connection, parent.id, attempt.number)
            if status is Status.CANCELLING and not is_cleanup:
                raise Cancelled
            pipeline = await get_pipeline(connection, request.pipeline)
            caller = await child_caller(connection, parent, pipeline, request.origin)
            order = starting.Order(
                pipeline=pipeline,
                caller=caller,
                request=starting.ExecutionRequest(
                    origin=request.origin,
                    variables=dict(request.variables),
                    mode=_mode(parent.mode, caller, pipeline),
                    confirm=parent.confirm,
                    priority=parent.priority,
                ),
                trigger="child",
                staged_files=request.files,
                scheduled_for=parent.scheduled_for,
                once=starting.once_for("child", parent.id, record.name, record.item, record.tries),
                lineage=starting.Lineage(ancestors, record.name, is_cleanup, parent.commits),
            )
            if attempt.secrecy.masker.mask_value(request.variables) is not request.variables:
                return await _start_with_secrets(connection, attempt, order)
            if record.resumes and record.tries == 1:
                return await _resume(connection, parts.plans, order, record.resumes)
            return await starting.start(connection, parts.plans, order)

    return await patiently(add)


async def _resume(db: Connection, plans: Plans, order: starting.Order, old_id: UUID) -> UUID:
    """The child goes on where the original's child failed, if it is asked for the same."""
    if earlier := order.once and await executions.started_once(db, order.once.key):
        return earlier[0]
    latest = await executions.lock_last_resumption(db, old_id)
    old, standing = await executions.get_execution(db, latest)
    if not standing.status.final:
        raise JobFailed(f"Its child goes on as the execution {latest}; wait for that, then resume.")
    new = await starting.prepare(db, plans, order)
    if not has_same_input(old, new):
        return await starting.start(db, plans, order)
    began = old.first_started_at or standing.started_at
    await starting.start(db, plans, replace(order, first_started_at=began, repeats=old.id))
    await keep_results(db, plans, old, new)
    return new.id


async def _start_with_secrets(db: Connection, attempt: Attempt, order: starting.Order) -> UUID:
    """The child's row gets masked variables, also where a default has drawn on a secret."""
    plans = attempt.parts.plans
    child = await starting.prepare(db, plans, order)
    declared = (await plans.get(db, child.version_id)).definition.variables
    fixed = choose_origin(order.pipeline.origins, child.origin).variables
    values = {name: value for name, value in child.variables.items() if name not in fixed}
    shown, sealed = attempt.secrecy.concealer.conceal_variables(declared, values)
    order = replace(
        order,
        request=order.request.model_copy(update={"variables": values | shown}),
        trigger_data={SEALED_VARIABLES: str(order.id)} if sealed else {},
    )
    child_id = await starting.start(db, plans, order)
    if sealed and child_id == order.id:
        await save_variables(db, child_id, sealed)
    return child_id


async def outcome(attempt: Attempt, child_id: UUID) -> ChildOutcome:
    """Wait for the child to end."""
    pool, awaited = attempt.parts.pool, attempt.parts.awaited_children
    # Made before the read, so that an end in between is not missed.
    ended = awaited[str(child_id)] = asyncio.Event()
    try:
        while True:
            child, standing = await patiently(lambda: executions.get_execution(pool, child_id))
            if standing.status.final:
                return ChildOutcome(child_id, child.pipeline, standing.status, standing.error)
            with suppress(TimeoutError):
                async with asyncio.timeout(_SWEEP_SECONDS):
                    await ended.wait()
            ended.clear()
    finally:
        awaited.pop(str(child_id), None)


async def has_succeeded(attempt: Attempt, child_id: UUID) -> bool:
    _, standing = await patiently(lambda: executions.get_execution(attempt.parts.pool, child_id))
    return standing.status.successful


async def cancel_strays(attempt: Attempt, jobs: Sequence[str]) -> list[UUID]:
    """Cancel the children that these jobs no longer wait for. Gives those that have yet to end."""
    parent = [attempt.execution.id]

    async def stop() -> list[UUID]:
        async with attempt.parts.pool.acquire() as connection, connection.transaction():
            await executions.lock_attempt(connection, parent[0], attempt.number)
            ids = await transitions.unfinished_children(connection, parent, cleanup=True, jobs=jobs)
            await cancel(connection, ids, "Its parent no longer waits for it")
            return ids

    return await patiently(stop)


async def cancel_one(attempt: Attempt, child_id: UUID) -> None:
    async def stop() -> None:
        async with attempt.parts.pool.acquire() as connection, connection.transaction():
            await executions.lock_attempt(connection, attempt.execution.id, attempt.number)
            await cancel(connection, [child_id], "The job that started it reached its timeout")

    await patiently(stop)
