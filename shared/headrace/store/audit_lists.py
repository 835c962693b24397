"""Reading the audit log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import func, select

from headrace.store.built import fetch
from headrace.store.database import Db
from headrace.store.schema.accounts import audit_log


@dataclass(frozen=True, slots=True)
class AuditEntry:
    id: int
    at: datetime
    actor: str | None
    action: str
    target: str
    details: dict[str, Any]


@dataclass(frozen=True, slots=True)
class AuditFilter:
    actor: str | None = None
    action: str | None = None
    """A whole action, such as `user.create`, or a noun for all of its own."""
    target: str | None = None
    since: datetime | None = None
    until: datetime | None = None


async def list_entries(
    db: Db, wanted: AuditFilter, before: int | None, limit: int
) -> list[AuditEntry]:
    """Newest first."""
    a = audit_log.c
    query = select(*a[AuditEntry.__slots__]).order_by(a.id.desc()).limit(limit)
    for column, name in ((a.actor, wanted.actor), (a.target, wanted.target)):
        if name is not None:
            query = query.where(func.lower(column) == func.lower(name))
    if wanted.action is not None and "." in wanted.action:
        query = query.where(a.action == wanted.action)
    elif wanted.action is not None:
        query = query.where(a.action.startswith(f"{wanted.action}.", autoescape=True))
    if wanted.since:
        query = query.where(a.at >= wanted.since)
    if wanted.until:
        query = query.where(a.at <= wanted.until)
    if before is not None:
        query = query.where(a.id < before)
    return [AuditEntry(*row) for row in await fetch(db, query)]
