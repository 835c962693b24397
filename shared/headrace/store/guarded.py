"""Reads pipelines and executions for a caller. What is hidden from them is not found."""

from typing import Any
from uuid import UUID

from asyncpg import Record

from headrace.access.caller import Caller
from headrace.access.guarded import GuardedExecution
from headrace.access.pipelines import (
    may_view,
    no_execution,
    no_pipeline,
    require_edit,
    require_see,
    visible_origins,
)
from headrace.definition.pipeline import Origin, PipelineSettings
from headrace.model.ids import parse_id
from headrace.store.database import Db
from headrace.store.pipelines import Pipeline, get_pipeline

GUARD_COLUMNS = """
    json_build_array(
        e.origin, e.executed_by, p.id, p.code, p.owner_id, p.visibility, p.location, p.origins
    ) AS guard
"""
"""For a query that already reads `e.id` from `executions e` joined to `pipelines p`."""


def guarded(row: Record | dict[str, Any]) -> GuardedExecution:
    origin, executed_by, pipeline_id, code, owner_id, visibility, location, origins = row["guard"]
    settings = PipelineSettings.model_construct(
        visibility=visibility,
        location=location,
        origins=[Origin.model_construct(**each) for each in origins],
    )
    pipeline = Pipeline(pipeline_id, code, owner_id, settings, None, None)
    return GuardedExecution(row["id"], pipeline, origin, executed_by)


async def guarded_execution(db: Db, execution_id: UUID) -> GuardedExecution:
    """Also one of a deleted pipeline."""
    row = await db.fetchrow(
        f"""
        SELECT e.id, {GUARD_COLUMNS}
        FROM executions e JOIN pipelines p ON p.id = e.pipeline_id WHERE e.id = $1
        """,
        execution_id,
    )
    if row is None:
        raise no_execution(execution_id)
    return guarded(row)


async def visible_execution(db: Db, caller: Caller, execution_id: str) -> GuardedExecution:
    execution = await guarded_execution(db, parse_id(execution_id, "execution"))
    require_see(caller, execution)
    return execution


async def viewable_pipeline(db: Db, caller: Caller, code: str) -> Pipeline:
    pipeline = await get_pipeline(db, code)
    if not may_view(caller, pipeline):
        raise no_pipeline(code)
    return pipeline


async def editable_pipeline(db: Db, caller: Caller, code: str) -> Pipeline:
    pipeline = await viewable_pipeline(db, caller, code)
    require_edit(caller, pipeline)
    return pipeline


async def known_pipeline(db: Db, caller: Caller, code: str) -> Pipeline:
    """One that the caller may view, or of which they may run an origin."""
    pipeline = await get_pipeline(db, code)
    if not (may_view(caller, pipeline) or visible_origins(caller, pipeline)):
        raise no_pipeline(code)
    return pipeline
