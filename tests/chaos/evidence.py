"""What a run leaves behind: the client's own notes, the scripts' marks, and the rows."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple


class Execution(NamedTuple):
    id: str
    pipeline: str
    key: str | None
    status: str
    error: str | None = None
    crashes: int = 0
    scheduled_for: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    commits: int = 0


class Mark(NamedTuple):
    key: str
    what: str
    pid: str


class Loaded(NamedTuple):
    """The rows that one table has of one execution."""

    table: str
    key: str
    numbers: list[int]
    batches: list[str]


@dataclass
class Evidence:
    accepted: dict[str, str] = field(default_factory=dict)
    cancelled: set[str] = field(default_factory=set)
    backfilled: list[str] = field(default_factory=list)
    expected_ticks: list[datetime] = field(default_factory=list)
    executions: list[Execution] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    loaded: list[Loaded] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


_EXECUTIONS = """
    SELECT e.id::text, p.code, e.variables ->> 'key', e.status, e.error, e.crashes,
        e.scheduled_for, e.started_at, e.finished_at,
        (SELECT count(*) FROM batches WHERE execution_id = e.id AND status = 'COMMITTED')
    FROM executions e JOIN pipelines p ON p.id = e.pipeline_id ORDER BY e.id
"""
_LOADED = """
    SELECT name, load, array_agg(n ORDER BY n), array_agg(DISTINCT _batch_id::text) FROM (
        SELECT 'left' AS name, * FROM mart.left_half
        UNION ALL SELECT 'right', * FROM mart.right_half
    ) halves GROUP BY name, load
"""


def gather(cluster, client, marks, expected_ticks):
    return Evidence(
        accepted=client.accepted,
        cancelled=client.cancelled,
        backfilled=client.backfilled,
        expected_ticks=expected_ticks,
        executions=[Execution(*row) for row in cluster.query(_EXECUTIONS)],
        marks=[Mark(*line.split()) for line in marks.read_text().splitlines()],
        loaded=[Loaded(*row) for row in cluster.query(_LOADED)],
        errors=client.errors,
    )
