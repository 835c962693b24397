"""Triggers: schedules, webhooks and `after` rules."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar
from uuid import UUID

from asyncpg import Record

from headrace.definition.triggers import SPECS, TriggerSpec, Webhook
from headrace.errors import NotFound
from headrace.model.fields import parse, shown
from headrace.store.database import Connection, Db
from headrace.store.pipelines import Pipeline

S = TypeVar("S", bound=TriggerSpec)
S_co = TypeVar("S_co", bound=TriggerSpec, covariant=True)


@dataclass(frozen=True)
class Trigger(Generic[S_co]):
    spec: S_co
    id: int
    pipeline_id: int
    pipeline: str
    pause_reason: str | None
    editor_id: int
    editor: str
    edited_at: datetime
    next_at: datetime | None
    queued: int
    last_execution_id: UUID | None
    hook_id: UUID | None
    old_secret_until: datetime | None


SELECT = """
    SELECT t.id, t.pipeline_id, p.code, t.pause_reason, t.edited_by, u.name, t.edited_at,
        t.next_at, t.queued, t.last_execution_id, t.hook_id,
        CASE WHEN t.old_secret_until > now() THEN t.old_secret_until END, t.kind, t.spec, t.paused
    FROM triggers t JOIN pipelines p ON p.id = t.pipeline_id JOIN users u ON u.id = t.edited_by
"""


def trigger_of(row: Record) -> Trigger[Any]:
    *columns, kind, spec, paused = row
    return Trigger(parse(SPECS[kind], {**spec, "paused": paused}), *columns)


async def triggers_of(db: Db, pipeline_id: int) -> list[Trigger[TriggerSpec]]:
    query = SELECT + "WHERE t.pipeline_id = $1 ORDER BY t.kind, lower(t.name)"
    return [trigger_of(row) for row in await db.fetch(query, pipeline_id)]


async def triggers_by_id(db: Db, ids: Collection[int]) -> list[Trigger[Any]]:
    """Oldest first."""
    rows = await db.fetch(SELECT + "WHERE t.id = ANY ($1) ORDER BY t.id", list(ids))
    return [trigger_of(row) for row in rows]


async def acting_as(db: Db, user_id: int) -> list[Trigger[Any]]:
    rows = await db.fetch(SELECT + "WHERE t.edited_by = $1 ORDER BY t.id", user_id)
    return [trigger_of(row) for row in rows]


async def find_trigger(db: Db, pipeline: Pipeline, kind: type[S], name: str) -> Trigger[S] | None:
    query = SELECT + "WHERE t.pipeline_id = $1 AND t.kind = $2 AND lower(t.name) = lower($3)"
    row = await db.fetchrow(query, pipeline.id, kind.kind, name)
    return trigger_of(row) if row else None


def no_trigger(pipeline: Pipeline, kind: type[TriggerSpec], name: str) -> NotFound:
    return NotFound(f"The pipeline {pipeline.code} has no {kind.noun} {shown(name)}.")


async def get_trigger(db: Db, pipeline: Pipeline, kind: type[S], name: str) -> Trigger[S]:
    if (trigger := await find_trigger(db, pipeline, kind, name)) is None:
        raise no_trigger(pipeline, kind, name)
    return trigger


async def lock_trigger(connection: Connection, trigger_id: int) -> Trigger[Any] | None:
    row = await connection.fetchrow(SELECT + "WHERE t.id = $1 FOR NO KEY UPDATE OF t", trigger_id)
    return trigger_of(row) if row else None


def _written(spec: TriggerSpec) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude={"paused"}, exclude_none=True)


async def add_trigger(
    db: Db,
    pipeline_id: int,
    spec: TriggerSpec,
    user_id: int,
    *,
    next_at: datetime | None = None,
    hook_id: UUID | None = None,
    sealed_secret: bytes | None = None,
) -> int:
    trigger_id: int = await db.fetchval(
        """
        INSERT INTO triggers (pipeline_id, kind, name, spec, paused, edited_by, next_at, hook_id,
            sealed_secret)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id
        """,
        *(pipeline_id, spec.kind, spec.name, _written(spec), spec.paused, user_id),
        *(next_at, hook_id, sealed_secret),
    )
    return trigger_id


async def set_spec(db: Db, trigger_id: int, spec: TriggerSpec, user_id: int) -> None:
    await db.execute(
        """
        UPDATE triggers SET name = $2, spec = $3, paused = $4, edited_by = $5, edited_at = now(),
            pause_reason = CASE WHEN $4 THEN pause_reason END
        WHERE id = $1
        """,
        *(trigger_id, spec.name, _written(spec), spec.paused, user_id),
    )


async def pause(db: Db, trigger_id: int, reason: str) -> bool:
    """Says whether it was not paused before."""
    query = """
        UPDATE triggers SET paused = true, pause_reason = $2 WHERE id = $1 AND NOT paused
        RETURNING true
    """
    return bool(await db.fetchval(query, trigger_id, reason))


async def delete_triggers(db: Db, ids: Collection[int]) -> None:
    await db.execute("DELETE FROM triggers WHERE id = ANY ($1)", list(ids))


async def delete_triggers_of(db: Db, pipeline_id: int) -> None:
    """This waits for any that is firing."""
    await db.execute("DELETE FROM triggers WHERE pipeline_id = $1", pipeline_id)


async def hold_webhook(connection: Connection, hook_id: UUID) -> Trigger[Webhook] | None:
    """It cannot be deleted before the transaction ends."""
    row = await connection.fetchrow(SELECT + "WHERE t.hook_id = $1 FOR KEY SHARE OF t", hook_id)
    return trigger_of(row) if row else None


async def sealed_secrets(db: Db, trigger_id: int) -> list[bytes]:
    """The current one, and the one before it while that is still good."""
    (row,) = await db.fetch(
        """
        SELECT sealed_secret, CASE WHEN old_secret_until > now() THEN sealed_old_secret END
        FROM triggers WHERE id = $1
        """,
        trigger_id,
    )
    return [sealed for sealed in row if sealed]


async def rotate_secret(
    db: Db, trigger_id: int, sealed: bytes, overlap_seconds: float, user_id: int
) -> None:
    await db.execute(
        """
        UPDATE triggers SET sealed_secret = $2, edited_by = $4, edited_at = now(),
            sealed_old_secret = CASE WHEN $3::float > 0 THEN sealed_secret END,
            old_secret_until = CASE WHEN $3 > 0 THEN now() + make_interval(secs => $3) END
        WHERE id = $1
        """,
        *(trigger_id, sealed, overlap_seconds, user_id),
    )
