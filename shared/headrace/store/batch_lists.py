"""Lists of batches."""

from dataclasses import dataclass
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import array

from headrace.model.batches import BatchStatus
from headrace.store import built
from headrace.store.batches import Batch
from headrace.store.database import Db
from headrace.store.schema.executions import executions
from headrace.store.schema.pipelines import pipelines
from headrace.store.schema.tables import batches


@dataclass(frozen=True, slots=True)
class BatchFilter:
    id: UUID | None = None
    table: str | None = None
    pipeline: str | None = None
    origin: str | None = None
    execution_id: UUID | None = None
    status: BatchStatus | None = None


@dataclass(frozen=True, slots=True)
class ListedBatch:
    batch: Batch
    pipeline: str
    rolled_back_by: UUID | None


async def list_batches(
    db: Db, wanted: BatchFilter, before: UUID | None, limit: int
) -> list[ListedBatch]:
    """Newest first."""
    undoing = batches.alias("undoing")
    rolled_back_by = (
        sa.select(undoing.c.id)
        .where(undoing.c.rollback_of == batches.c.id, undoing.c.number.is_not(None))
        .order_by(undoing.c.number.desc())
        .limit(1)
    )
    query = (
        sa.select(batches, pipelines.c.code, rolled_back_by.scalar_subquery().label("undone_by"))
        .join(executions, executions.c.id == batches.c.execution_id)
        .join(pipelines, pipelines.c.id == executions.c.pipeline_id)
        .order_by(batches.c.id.desc())
        .limit(limit)
    )
    equalities = [
        (batches.c.id, wanted.id),
        (batches.c.execution_id, wanted.execution_id),
        (batches.c.status, wanted.status),
        (sa.func.upper(batches.c.origin), wanted.origin and wanted.origin.upper()),
        (sa.func.upper(pipelines.c.code), wanted.pipeline and wanted.pipeline.upper()),
    ]
    query = query.where(*(column == value for column, value in equalities if value is not None))
    if wanted.table is not None:
        codes = sa.cast(array([wanted.table.upper()]), batches.c.codes.type)
        query = query.where(batches.c.codes.bool_op("@>")(codes))
    if before is not None:
        query = query.where(batches.c.id < before)
    rows = await built.fetch(db, query)
    return [ListedBatch(Batch.of(row), row["code"], row["undone_by"]) for row in rows]
