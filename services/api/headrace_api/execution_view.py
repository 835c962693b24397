"""An execution as every route shows it."""

import time
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import Query
from pydantic import BaseModel

from headrace.errors import NotFound
from headrace.model.batches import Counts
from headrace.model.states import Mode, Status
from headrace.store import execution_views, signals
from headrace.store.database import Db
from headrace_api.context import Parts
from headrace_api.watcher import Watch

Wait = Annotated[
    float,
    Query(ge=0, le=300, description="Wait this many seconds for it to end or await approval."),
]


class BatchSummary(BaseModel):
    id: UUID
    execution_id: UUID
    status: str
    tables: dict[str, Counts]


class FileSummary(BaseModel):
    name: str
    size: int


class ExecutionView(BaseModel):
    id: UUID
    pipeline: str
    version: int | None
    origin: str
    mode: Mode
    until: str | None
    trigger: str
    rollback_of: UUID | None
    status: Status
    waiting_for: list[dict[str, str]] | None
    error: str | None
    executed_by: str
    parent_id: UUID | None
    parent_job: str | None
    depth: int
    """How many ancestors it has."""
    priority: int
    attempt: int
    variables: dict[str, Any]
    files: dict[str, FileSummary]
    scheduled_for: datetime
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    duration: float | None
    batches: list[BatchSummary]
    """Its own, and those of its descendants."""


async def show(db: Db, execution_id: UUID) -> ExecutionView:
    if (row := await execution_views.view(db, execution_id)) is None:
        raise NotFound(f"There is no execution '{execution_id}'.")
    return ExecutionView(**row)


async def show_settled(
    server: Parts, execution_id: UUID, watch: Watch, seconds: float
) -> ExecutionView:
    """The execution as soon as it is settled, or as it is when the time is up."""
    deadline = time.monotonic() + seconds
    while True:
        if (left := deadline - time.monotonic()) > 0 and not server.watcher.closing:
            await watch.wait(left)
        execution = await show(server.pool, execution_id)
        if execution.status.settled or time.monotonic() >= deadline or server.watcher.closing:
            return execution


async def show_within(server: Parts, execution_id: UUID, seconds: float) -> ExecutionView:
    with server.watcher.watch(execution_id, signals.SETTLED) as watch:
        # It may have settled before the watch began.
        watch.changed.set()
        return await show_settled(server, execution_id, watch, seconds)
