"""The cost of the orchestration itself: jobs that do nothing, from REST request to result."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks import works
from benchmarks.frame import (
    Client,
    Figure,
    Server,
    expect,
    fresh_server,
    no_ops,
    pipeline,
    throughput,
    timed,
)


def check_jobs(client: Client, code: str, count: int) -> None:
    """That the pipeline's last execution recorded every job."""
    last = client.call("GET", f"/executions?pipeline={code}&limit=1")["items"][0]
    jobs = client.call("GET", f"/executions/{last['id']}/jobs?limit=1000")["items"]
    expect(f"Jobs of {code}", sum(job["status"] == "SUCCEEDED" for job in jobs), count)


def _latency(server: Server, shape: works.NoOps, jobs: list[Any]) -> Figure:
    client, code = server.client(), f"JOBS_{shape.jobs}"
    client.apply(pipeline(code, jobs, parallel=shape.parallel))
    figure = timed(shape.work, partial(client.run, code), shape.runs, shape.warm_up)
    check_jobs(client, code, shape.jobs)
    return figure


def no_op_jobs() -> Iterator[Figure]:
    with fresh_server() as server:
        for shape in (works.ONE, works.CHAIN, works.WIDE):
            yield _latency(server, shape, no_ops(shape.jobs))
        server.client().apply(pipeline("BUSY", no_ops(works.BUSY_JOBS)))
        clients = [server.client() for _ in range(works.CLIENTS)]
        yield throughput(works.BUSY, [partial(client.run, "BUSY") for client in clients])
        check_jobs(server.client(), "BUSY", works.BUSY_JOBS)


def scripts() -> Iterator[Figure]:
    script = {"type": "python", "with": {"script": "pass"}}
    jobs = [{"name": f"j{n}", **script} for n in range(works.SCRIPTS.jobs)]
    with fresh_server() as server:
        yield _latency(server, works.SCRIPTS, jobs)


def measure() -> Iterator[Figure]:
    yield from no_op_jobs()
    yield from scripts()
