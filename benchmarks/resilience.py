"""What a backlog costs an unrelated execution, and how soon a dead worker's executions go on."""

import asyncio
import os
import signal
import time
from collections.abc import Iterator
from functools import partial
from uuid import UUID

from benchmarks.frame import Client, Figure, Server, fresh_server, no_ops, pipeline, scaled, timed
from headrace.model.ids import new_id
from headrace.store.database import connect

BACKLOG = scaled(100_000)


async def _multiply(server: Server, execution_id: str) -> None:
    """Copies of a stored execution, since asking for each would take minutes."""
    connection = await connect(server.database_url)
    await connection.execute(
        """
        INSERT INTO executions
        SELECT copy.* FROM executions e, unnest($2::uuid[]) AS new (id),
            jsonb_populate_record(e, jsonb_build_object('id', new.id)) copy
        WHERE e.id = $1
        """,
        UUID(execution_id),
        [new_id() for _ in range(BACKLOG - 1)],
    )
    await connection.close()


def _backlog(server: Server, client: Client) -> Iterator[Figure]:
    sleeps = [{"name": "sleep", "type": "wait", "with": {"duration": "1d"}}]
    client.apply(pipeline("ONE", no_ops(1)), pipeline("BLOCKED", sleeps, conflicts=["BLOCKED"]))
    client.start("BLOCKED")
    run = partial(client.run, "ONE")
    yield timed("One no-op job, with nothing waiting", run, 300, warm_up=30)
    asyncio.run(_multiply(server, client.start("BLOCKED")["id"]))
    yield timed(f"One no-op job, with {BACKLOG:,} blocked executions", run, 300, warm_up=30)


def _rescue(server: Server, client: Client) -> Figure:
    mark = server.home / "began"
    script = 'if [ ! -e "$MARK" ]; then touch "$MARK"; sleep 600; fi'
    params = {"script": script, "env": {"MARK": str(mark)}}
    client.apply(pipeline("CUT", [{"name": "cut", "type": "shell", "with": params, "retry": {}}]))
    execution = client.start("CUT")
    while not mark.exists():
        time.sleep(0.01)
    os.kill(server.pid("worker-1"), signal.SIGKILL)
    killed = time.perf_counter()
    status = client.call("GET", f"/executions/{execution['id']}?wait=120")["status"]
    return Figure(
        "From kill -9 of a worker to the result", time.perf_counter() - killed, "s", status
    )


def measure() -> Iterator[Figure]:
    with fresh_server() as server:
        yield from _backlog(server, server.client())
        yield _rescue(server, server.client())
