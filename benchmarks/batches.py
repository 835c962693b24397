"""A batch in which every row changes: its preview, its approval and its rollback."""

import json
from collections.abc import Iterator
from functools import partial

from benchmarks.cases import CONTENT, Delivery, line, write_csv
from benchmarks.frame import (
    MILLION,
    Figure,
    Server,
    both_ways,
    expect,
    fresh_server,
    get,
    scaled,
    succeeded,
    timed,
)
from benchmarks.loading import create, load, twins
from tests.support.databases import execute

PAGES = 20


def _pages(server: Server, batch: str) -> Iterator[Figure]:
    path, command = f"/batches/{batch}/rows?limit=50", ["batches", "rows", batch]
    yield from both_ways(server, "  The first page of its preview", get(path), command, runs=5)
    none = get(f"{path}&change=deleted")
    yield from both_ways(server, "  A change that no row has", none, [*command, "--change=deleted"])
    client, cursor = server.client(), ""

    def turn() -> None:
        nonlocal cursor
        following = client.call("GET", f"/batches/{batch}/rows?limit=1000{cursor}")["next_cursor"]
        cursor = f"&cursor={following}" if following else ""

    yield timed("  Page after page of 1,000 rows, REST", turn, PAGES)


def _at_size(server: Server, rows: int) -> Iterator[Figure]:
    first = Delivery(server.scratch / "first.csv", rows)
    first.write()
    changed = write_csv(server.scratch / "changed.csv", (line(n, 1) for n in range(rows)))
    before, after = server.client().upload(first.path), server.client().upload(changed)
    rest, cli = codes = twins("CASES")
    for code in codes:
        create(server, code)
        load(server.client(), code, before, new=rows)
    executions = {}

    def preview() -> None:
        request = {"files": {"data": after}, "confirm": True}
        path = f"/pipelines/{rest}/executions?wait=300"
        executions[rest] = server.client().call("POST", path, request)

    def preview_by_cli() -> None:
        # Status 4 says that it awaits approval.
        output = server.cli("run", cli, "--file", changed, "--confirm", "--json", status=4)
        executions[cli] = json.loads(output)

    def finish(code: str) -> None:
        succeeded(get(f"/executions/{executions[code]['id']}?wait=300")(server.client()))

    def approve() -> None:
        server.client().call("POST", f"/batches/{batches[rest]}/approve", {})
        finish(rest)

    def approve_by_cli() -> None:
        server.cli("batches", "approve", batches[cli])
        finish(cli)

    def roll_back() -> None:
        succeeded(server.client().call("POST", f"/batches/{batches[rest]}/rollback?wait=300", {}))

    def check(content: tuple[int, int]) -> None:
        for code in codes:
            (found,) = execute(server.database_url, CONTENT.format(f"mart.{code}"))
            expect(f"The content of {code}", tuple(found), content)

    yield timed(f"To the preview of {rows:,} changed rows, REST", preview, 1)
    yield timed(f"To the preview of {rows:,} changed rows, CLI with its upload", preview_by_cli, 1)
    batches = {code: execution["batches"][0]["id"] for code, execution in executions.items()}
    yield from _pages(server, batches[rest])
    yield timed("  From approval to commit, REST", approve, 1)
    yield timed("  From approval to commit, CLI", approve_by_cli, 1)
    check((rows, first.content[1] + rows))
    yield timed("  Rollback, REST", roll_back, 1)
    yield timed("  Rollback, CLI", partial(server.cli, "batches", "rollback", batches[cli]), 1)
    check(first.content)


def measure() -> Iterator[Figure]:
    for rows in (MILLION // 10, MILLION):
        with fresh_server() as server:
            yield from _at_size(server, scaled(rows))
