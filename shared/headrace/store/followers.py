"""Which pipelines run after which, and the ends that they have yet to hear of."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from headrace.model.states import Status
from headrace.store.database import Connection, Db
from headrace.store.transitions import Finished

ENDED = "followed-run-ended"
"""To the scheduler."""


@dataclass(frozen=True, slots=True)
class End:
    trigger_id: int
    execution_id: UUID
    pipeline_id: int
    origin: str
    status: Status
    chain: list[str]
    """The pipelines that led to it, as parents or by their ends, and last its own."""


async def add_ends(db: Db, finished: Sequence[Finished]) -> None:
    """Note each end for each rule that follows its pipeline and is not paused."""
    await db.execute(
        """
        INSERT INTO followed_ends (trigger_id, execution_id)
        SELECT f.trigger_id, ended.id
        FROM unnest($1::uuid[], $2::bigint[]) AS ended (id, pipeline_id)
        JOIN followed f ON f.pipeline_id = ended.pipeline_id AND f.pipeline_id = ANY ($2)
        WHERE NOT (SELECT paused FROM triggers WHERE id = f.trigger_id)
        """,
        [each.id for each in finished],
        [each.pipeline_id for each in finished],
    )


async def take_ends(connection: Connection, limit: int) -> tuple[list[End], int]:
    """The oldest, which are gone once the transaction commits, and how many rows that takes."""
    rows = await connection.fetch(
        """
        WITH taken AS (
            DELETE FROM followed_ends
            WHERE id = ANY (ARRAY(SELECT id FROM followed_ends ORDER BY id LIMIT $1)) RETURNING *
        )
        SELECT t.trigger_id, e.id, e.pipeline_id, e.origin, e.status,
            (
                SELECT trigger_data FROM executions
                WHERE id = coalesce(e.ancestors[1], e.id) AND trigger = 'after'
            ) AS cause,
            ARRAY(
                SELECT (SELECT code FROM pipelines WHERE id = a.pipeline_id) FROM executions a
                WHERE a.id = ANY (e.ancestors || e.id) ORDER BY cardinality(a.ancestors)
            ) AS family
        FROM taken t
        LEFT JOIN LATERAL (SELECT * FROM executions WHERE id = t.execution_id LIMIT 1) e ON true
        ORDER BY t.id
        """,
        limit,
    )
    ends = [
        End(rule, run, pipeline, origin, Status(status), (cause or {}).get("chain", []) + family)
        for rule, run, pipeline, origin, status, cause, family in rows
        if run
    ]
    return ends, len(rows)


async def follow(connection: Connection, trigger_id: int, codes: Collection[str]) -> None:
    """With a clean slate: no earlier end counts."""
    await connection.execute("DELETE FROM followed WHERE trigger_id = $1", trigger_id)
    await connection.execute(
        """
        INSERT INTO followed (trigger_id, pipeline_id)
        SELECT $1, id FROM pipelines WHERE upper(code) = ANY ($2) AND deleted_at IS NULL
        """,
        trigger_id,
        [code.upper() for code in codes],
    )


async def rules_following(db: Db, pipeline_id: int) -> list[int]:
    rows = await db.fetch("SELECT trigger_id FROM followed WHERE pipeline_id = $1", pipeline_id)
    return [row[0] for row in rows]


async def unfollow(db: Db, pipeline_id: int) -> None:
    await db.execute("DELETE FROM followed WHERE pipeline_id = $1", pipeline_id)


async def count_end(db: Db, end: End, *, counts: bool) -> dict[str, UUID | None]:
    """Gives, for each pipeline that the rule follows, its end that counts by now."""
    rows = await db.fetch(
        """
        WITH noted AS (
            UPDATE followed SET execution_id = $3 WHERE trigger_id = $1 AND pipeline_id = $2
        )
        SELECT p.code, CASE WHEN p.id = $2 THEN $3 ELSE f.execution_id END
        FROM followed f JOIN pipelines p ON p.id = f.pipeline_id WHERE f.trigger_id = $1
        """,
        *(end.trigger_id, end.pipeline_id, end.execution_id if counts else None),
    )
    return {row[0]: row[1] for row in rows}


async def forget_ends(db: Db, trigger_id: int) -> None:
    await db.execute("UPDATE followed SET execution_id = NULL WHERE trigger_id = $1", trigger_id)


async def followed_by_each(db: Db) -> dict[str, list[str]]:
    """For each pipeline with an `after` rule, those that it runs after."""
    rows = await db.fetch(
        """
        SELECT own.code, array_agg(DISTINCT other.code)
        FROM followed f JOIN triggers t ON t.id = f.trigger_id
        JOIN pipelines own ON own.id = t.pipeline_id
        JOIN pipelines other ON other.id = f.pipeline_id
        GROUP BY 1 ORDER BY 1
        """
    )
    return {row[0]: row[1] for row in rows}
