"""Lists, filters and last runs: what a million executions cost beside a thousand."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.frame import (
    MILLION,
    Figure,
    Server,
    both_ways,
    expect,
    fresh_server,
    get,
    no_ops,
    pipeline,
    scaled,
)
from tests.support.databases import execute

FEW = 1000
PIPELINES = 20
# Each finds a full page, or nothing, in both histories.
FILTERS = {
    "Executions": {},
    "Of one pipeline": {"pipeline": "HISTORY_3"},
    "Failed": {"status": "FAILED"},
    "In either of two states": {"status": "FAILED,CANCELLED"},
    "Of one origin": {"origin": "HISTORY_3"},
    "Failed, of a pipeline that never fails": {"pipeline": "HISTORY_3", "status": "FAILED"},
    "In a mode that none has": {"mode": "debug"},
    "With a trigger that none has": {"trigger": "webhook"},
    "By a user who ran none": {"executed_by": "newcomer"},
    "The oldest, by time": {"until": "2020-01-01T00:01:00Z"},
    "Since a time to come": {"since": "2999-01-01T00:00:00Z"},
}
# A second apart from 2020 on, with ids that sort by time as the server's do.
_COPIES = """
    INSERT INTO executions
    SELECT copy.*
    FROM generate_series({first}, {last}) n
    JOIN (
        SELECT e, row_number() OVER (ORDER BY id) - 1 AS place
        FROM executions e WHERE created_at > '2026-01-01'
    ) models ON place = n % {pipelines},
    to_timestamp(1577836800 + n) at,
    jsonb_populate_record(e, jsonb_build_object(
        'id', lpad(to_hex((1577836800::bigint + n) * 1000), 12, '0') || '70008' || repeat('0', 15),
        'status', CASE WHEN n % 10 = 0 THEN 'FAILED' ELSE 'FINISHED_SUCCESS' END,
        'created_at', at, 'scheduled_for', at, 'started_at', at, 'finished_at', at
    )) copy
"""


def _grow(server: Server, before: int, total: int) -> None:
    url = server.database_url
    execute(url, _COPIES.format(first=before, last=total - 1, pipelines=PIPELINES))
    execute(url, "VACUUM ANALYZE executions")
    execute(url, "CHECKPOINT")
    expect("Executions", execute(url, "SELECT count(*) FROM executions")[0][0], total)


def _lists(server: Server) -> Iterator[Figure]:
    for work, wanted in FILTERS.items():
        query = "".join(f"&{name}={value}" for name, value in wanted.items())
        options = [f"--{name.replace('_', '-')}={value}" for name, value in wanted.items()]
        rest = get(f"/executions?limit=20{query}")
        yield from both_ways(server, work, rest, ["executions", *options], runs=21)
    for work, sort in (("Pipelines, with last runs", "code"), ("By last run", "last_run")):
        rest, cli = get(f"/pipelines?sort={sort}"), f"--sort={sort}"
        yield from both_ways(server, work, rest, ["pipelines", cli], runs=21)


def measure() -> Iterator[Figure]:
    many = max(scaled(MILLION), 2 * FEW)
    with fresh_server() as server:
        client = server.client()
        client.call("POST", "/users", {"name": "newcomer", "roles": ["user"]})
        for code in (f"HISTORY_{n}" for n in range(PIPELINES)):
            client.apply(pipeline(code, no_ops(1)))
            client.run(code)
        _grow(server, PIPELINES, FEW)
        small = list(_lists(server))
        _grow(server, FEW, many)
        for few, figure in zip(small, _lists(server), strict=True):
            note = f"{figure.value / few.value:.1f} times the {few.value:,.1f} with {FEW:,}"
            yield replace(figure, work=f"{figure.work}, among {many:,}", note=note)
