"""Where each schedule stands in time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from headrace.definition.triggers import Schedule
from headrace.store.database import Connection, Db
from headrace.store.triggers import SELECT, Trigger, trigger_of

CHANGED = "schedules"
"""To the scheduler: the next tick may be sooner than it was."""
RUN_ENDED = "scheduled-run-ended"
"""To the scheduler: which matters only if ticks are queued."""


@dataclass(slots=True)
class Position:
    trigger_id: int
    next_at: datetime | None
    queued: int
    last_execution_id: UUID | None


async def lock_due(connection: Connection, now: datetime, limit: int) -> list[Trigger[Schedule]]:
    """Those with a tick that has come, or a queued one that can start; none that is in an edit."""
    rows = await connection.fetch(
        SELECT
        + """
        WHERE t.id = ANY (ARRAY(
            SELECT id FROM triggers WHERE next_at <= $1 AND NOT paused ORDER BY next_at LIMIT $2
            FOR NO KEY UPDATE SKIP LOCKED
        ) || ARRAY(
            SELECT id FROM triggers q WHERE queued > 0 AND NOT paused AND (
                SELECT finished_at IS NULL FROM executions WHERE id = q.last_execution_id
            ) IS NOT TRUE
            LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED
        )) AND NOT t.paused FOR NO KEY UPDATE OF t
        """,
        now,
        limit,
    )
    return [trigger_of(row) for row in rows]


async def unfinished(db: Db, ids: Collection[UUID]) -> set[UUID]:
    query = "SELECT id FROM executions WHERE id = ANY ($1) AND finished_at IS NULL"
    return {row[0] for row in await db.fetch(query, list(ids))}


async def set_positions(db: Db, positions: Sequence[Position]) -> None:
    await db.executemany(
        "UPDATE triggers SET next_at = $2, queued = $3, last_execution_id = $4 WHERE id = $1",
        [(p.trigger_id, p.next_at, p.queued, p.last_execution_id) for p in positions],
    )


async def set_next(db: Db, trigger_id: int, next_at: datetime | None) -> None:
    await db.execute("UPDATE triggers SET next_at = $2 WHERE id = $1", trigger_id, next_at)


async def oldest_queued(db: Db, trigger_id: int) -> datetime | None:
    query = "SELECT min(tick) FROM firings WHERE trigger_id = $1 AND outcome = 'queued'"
    tick: datetime | None = await db.fetchval(query, trigger_id)
    return tick


async def drop_queue(db: Db, trigger_id: int) -> None:
    await db.execute(
        """
        WITH emptied AS (UPDATE triggers SET queued = 0 WHERE id = $1 AND queued > 0)
        UPDATE firings SET outcome = 'skipped', reason = 'The schedule was paused.'
        WHERE trigger_id = $1 AND outcome = 'queued'
        """,
        trigger_id,
    )


async def outlook(db: Db) -> tuple[datetime | None, bool]:
    """The earliest tick of all schedules, and whether any has queued ticks."""
    (row,) = await db.fetch(
        """
        SELECT (
            SELECT next_at FROM triggers WHERE next_at IS NOT NULL AND NOT paused
            ORDER BY next_at LIMIT 1
        ), EXISTS (SELECT FROM triggers WHERE queued > 0)
        """
    )
    return row[0], row[1]
