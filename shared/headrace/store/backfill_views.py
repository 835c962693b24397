"""Finds backfills for the API."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import func, or_, select

from headrace.access.caller import Caller
from headrace.model.states import Status
from headrace.store.built import fetch
from headrace.store.database import Db
from headrace.store.schema.backfills import backfills
from headrace.store.schema.pipelines import pipelines
from headrace.store.visibility import visible_executions


@dataclass(frozen=True, slots=True, kw_only=True)
class BackfillFilter:
    id: UUID | None = None
    pipeline: str | None = None
    status: Status | None = None


async def find_backfills(
    db: Db, caller: Caller, wanted: BackfillFilter, before: UUID | None, limit: int
) -> list[UUID]:
    """Newest first. A backfill is for its submitter, the pipeline's owner and admins."""
    b, p = backfills.c, pipelines.c
    exact = {
        b.id: wanted.id,
        b.status: wanted.status,
        func.upper(p.code): wanted.pipeline and wanted.pipeline.upper(),
    }
    query = select(b.id).join(pipelines).order_by(b.id.desc()).limit(limit)
    query = query.where(*(column == value for column, value in exact.items() if value is not None))
    if not caller.is_admin:
        query = query.where(or_(b.executed_by == caller.id, p.owner_id == caller.id))
        query = query.where(visible_executions(caller, backfills))
    if before:
        query = query.where(b.id < before)
    return [row[0] for row in await fetch(db, query)]
