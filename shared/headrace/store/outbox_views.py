"""Notices as the API shows them."""

from dataclasses import dataclass
from uuid import UUID

from asyncpg import Record
from sqlalchemy import func, select

from headrace.store.built import fetch
from headrace.store.database import Db
from headrace.store.outbox import NoticeStatus
from headrace.store.schema.executions import executions
from headrace.store.schema.outbox import notifications
from headrace.store.schema.pipelines import pipelines


@dataclass(frozen=True, slots=True, kw_only=True)
class NoticeFilter:
    owner_id: int | None
    """Only those about this user's pipelines."""
    id: UUID | None = None
    status: NoticeStatus | None = None
    pipeline: str | None = None
    execution: UUID | None = None


async def list_notices(
    db: Db, wanted: NoticeFilter, before: UUID | None, limit: int
) -> list[Record]:
    """Newest first."""
    n, p = notifications.c, pipelines.c
    exact = {
        n.id: wanted.id,
        n.status: wanted.status,
        n.execution_id: wanted.execution,
        p.owner_id: wanted.owner_id,
        func.upper(p.code): wanted.pipeline and wanted.pipeline.upper(),
    }
    query = (
        select(notifications, p.code.label("pipeline"))
        .select_from(notifications.outerjoin(executions).outerjoin(pipelines))
        .where(*(column == value for column, value in exact.items() if value is not None))
        .order_by(n.id.desc())
        .limit(limit)
    )
    return await fetch(db, query.where(n.id < before) if before else query)
