"""`for_each` up to its limit of 10,000 items, and flows of many children."""

from collections.abc import Iterator
from typing import Any

from benchmarks.frame import (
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

LIMIT = 10_000
_LAST = "(SELECT id FROM executions WHERE parent_id IS NULL ORDER BY id DESC LIMIT 1)"


def _run(server: Server, work: str, job: Any, items: int) -> Iterator[Figure]:
    each = {"name": "each", "for_each": list(range(items)), **job}
    server.client().apply(pipeline("EACH", [each], parallel=True))
    yield from both_ways(server, work, lambda client: client.run("EACH"), ["run", "EACH"])


def _value(server: Server, query: str) -> Any:
    return execute(server.database_url, query)[0][0]


def _items(server: Server, items: int) -> Iterator[Figure]:
    job = {"type": "set", "with": {"values": {"n": "${item}"}}}
    yield from _run(server, f"for_each over {items:,} items", job, items)
    recorded = f"SELECT count(*) FROM jobs WHERE item >= 0 AND execution_id = {_LAST}"
    expect("Recorded items", _value(server, recorded), items)


def _children(server: Server, children: int) -> Iterator[Figure]:
    job = {"type": "run_pipeline", "with": {"pipeline": "CHILD"}}
    yield from _run(server, f"A flow of {children:,} children", job, children)
    finished = "SELECT count(*) FROM executions WHERE status = 'FINISHED_SUCCESS' AND parent_id = "
    expect("Finished children", _value(server, finished + _LAST), children)
    last = _value(server, _LAST)
    tree = get(f"/executions/{last}/tree?limit=1000")
    work = "Its tree (one page of 1,000 through REST)"
    yield from both_ways(server, work, tree, ["executions", "tree", last], runs=3)


def measure() -> Iterator[Figure]:
    with fresh_server() as server:
        server.client().apply(pipeline("CHILD", no_ops(1)))
        for items in (1000, 10_000):
            yield from _items(server, min(LIMIT, scaled(items)))
        for children in (500, 5000):
            yield from _children(server, min(LIMIT, scaled(children)))
