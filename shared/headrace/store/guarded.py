"""Reads what the rules need to know about an execution, also one of a deleted pipeline."""

from uuid import UUID

from asyncpg import Record

from headrace.access.guarded import GuardedExecution
from headrace.access.pipelines import no_execution
from headrace.definition.pipeline import Origin, PipelineSettings
from headrace.store.database import Db
from headrace.store.pipelines import Pipeline

GUARD_COLUMNS = """
    json_build_array(
        e.origin, e.executed_by, p.id, p.code, p.owner_id, p.visibility, p.location, p.origins
    ) AS guard
"""
"""For a query that already reads `e.id` from `executions e` joined to `pipelines p`."""


def guarded(row: Record) -> GuardedExecution:
    origin, executed_by, pipeline_id, code, owner_id, visibility, location, origins = row["guard"]
    settings = PipelineSettings.model_construct(
        visibility=visibility,
        location=location,
        origins=[Origin.model_construct(**each) for each in origins],
    )
    pipeline = Pipeline(pipeline_id, code, owner_id, settings, None, None)
    return GuardedExecution(row["id"], pipeline, origin, executed_by)


async def guarded_execution(db: Db, execution_id: UUID) -> GuardedExecution:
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
