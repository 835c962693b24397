"""Lists notices with their state, and sends one again."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from asyncpg import Record
from fastapi import APIRouter
from pydantic import BaseModel, BeforeValidator

from headrace.access.caller import Caller
from headrace.accounts import audit
from headrace.errors import Conflict, NotFound
from headrace.model.ids import parse_id
from headrace.notifications.attempts import shown_recipient
from headrace.store import outbox
from headrace.store.database import Db
from headrace.store.outbox import Channel, NoticeStatus
from headrace.store.outbox_views import NoticeFilter, list_notices
from headrace_api.context import Server, SignedIn
from headrace_api.paging import Page, Paging

router = APIRouter(tags=["notifications"], prefix="/notifications")


class NotificationView(BaseModel):
    id: UUID
    event: str
    pipeline: str | None
    execution_id: UUID | None
    channel: Channel
    to: str
    """An address, or the host of a URL."""
    subject: str
    digest: bool
    message_id: UUID | None
    """The id that the receiver sees. The notices of one digest share it."""
    status: NoticeStatus
    attempts: int
    error: str | None
    """Why the last attempt failed."""
    created_at: datetime
    due_at: datetime | None
    sent_at: datetime | None


def _view(row: Record) -> NotificationView:
    return NotificationView(**row, to=shown_recipient(row["channel"], row["recipient"]))


def _owner_id(caller: Caller) -> int | None:
    """Notices name their recipients, so they are for admins and for the pipeline's owner."""
    return None if caller.is_admin else caller.id


async def _show(db: Db, caller: Caller, notice_id: UUID) -> NotificationView:
    wanted = NoticeFilter(owner_id=_owner_id(caller), id=notice_id)
    if not (rows := await list_notices(db, wanted, None, 1)):
        raise NotFound(f"There is no notification '{notice_id}'.")
    return _view(rows[0])


@router.get("")
async def list_notifications(
    server: Server,
    caller: SignedIn,
    paging: Paging,
    status: Annotated[NoticeStatus, BeforeValidator(str.upper)] | None = None,
    pipeline: str | None = None,
    execution: UUID | None = None,
) -> Page[NotificationView]:
    """Newest first."""
    wanted = NoticeFilter(
        owner_id=_owner_id(caller), status=status, pipeline=pipeline, execution=execution
    )
    rows = await list_notices(server.pool, wanted, paging.after(UUID), paging.fetch)
    return paging.page(rows, key=lambda row: str(row["id"]), item=_view)


@router.post("/{id}/retry")
async def retry_notification(id: str, server: Server, caller: SignedIn) -> NotificationView:
    """Try now, whether it waits or has been given up. A digest goes as a whole."""
    notice = await _show(server.pool, caller, parse_id(id, "notification"))
    if notice.status is NoticeStatus.SENT:
        raise Conflict(f"The notification {notice.id} has been sent; there is nothing to retry.")
    async with server.pool.acquire() as db, db.transaction():
        await outbox.make_due(db, notice.id)
        await audit.record(db, caller, "notification.retry", notice.id)
    return await _show(server.pool, caller, notice.id)
