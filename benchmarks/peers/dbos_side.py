"""DBOS: `queued URL` through its queue from a client in another process, or `direct URL`."""

import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any

import sqlalchemy
from dbos import DBOS, DBOSClient

from benchmarks import works
from benchmarks.frame import Figure, expect, throughput, timed
from benchmarks.peers.programs import hand_back, running

# Seconds between looks at the queue, and for the result. Shorter ones take the cores from the work.
_POLLING = {
    works.ONE.work: (0.001, 0.001),
    works.CHAIN.work: (0.005, 0.005),
    works.WIDE.work: (0.005, 0.005),
    works.BUSY: (0.01, 0.05),
}
_CONNECTIONS = works.CLIENTS + 8
_THREADS = ThreadPoolExecutor(works.AT_A_TIME)

Run = Callable[[int, bool], int]


def no_op(n: int) -> int:
    return n


step = DBOS.step()(no_op)


@DBOS.workflow(name="no_ops")
def no_ops(jobs: int, parallel: bool) -> int:
    if not parallel:
        return sum(step(n) for n in range(jobs))
    steps = (partial(DBOS.reserve_step().run, None, no_op, n) for n in range(jobs))
    futures = [_THREADS.submit(copy_context().run, each) for each in steps]
    return sum(future.result() for future in futures)


def _launch(url: str, *queues: str) -> None:
    DBOS(
        config={
            "name": "benchmark",
            "system_database_url": url,
            "sys_db_pool_size": _CONNECTIONS,
            "db_engine_kwargs": {"pool_pre_ping": False},
            "enable_otlp": False,
            "log_level": "WARNING",
        }
    )
    DBOS.listen_queues(queues)
    DBOS.launch()


def _client(url: str) -> Any:
    """On an engine of ours, since the client's own pings before every statement."""
    address = sqlalchemy.make_url(url).set(drivername="postgresql+psycopg")
    engine = sqlalchemy.create_engine(address, pool_size=_CONNECTIONS, max_overflow=0)
    return DBOSClient(system_database_engine=engine, system_database_pool_size=_CONNECTIONS)


def _serve(url: str, work: str) -> None:
    _launch(url, work)
    DBOS.register_queue(work, polling_interval_sec=_POLLING[work][0])
    print("ready", flush=True)
    signal.pause()


@contextmanager
def _queued(url: str, work: str) -> Iterator[Run]:
    """A process for each work, so that only that work's queue is polled."""

    def run(jobs: int, parallel: bool) -> int:
        handle = client.enqueue({"queue_name": work, "workflow_name": "no_ops"}, jobs, parallel)
        return int(handle.get_result(polling_interval_sec=_POLLING[work][1]))

    command = [sys.executable, "-m", "benchmarks.peers.dbos_side", "serve", url, work]
    with running(command, stdout=subprocess.PIPE) as server:
        expect("The start of DBOS", b"ready\n" in (server.stdout or ()), True)
        client = _client(url)
        yield run
        client.destroy()


@contextmanager
def _direct(_url: str, _work: str) -> Iterator[Run]:
    yield no_ops


def _checked(run: Run, jobs: int, parallel: bool = False) -> None:
    expect("The workflow's result", run(jobs, parallel), sum(range(jobs)))


def _check_steps(url: str, jobs: int) -> None:
    client = _client(url)
    (last,) = client.list_workflows(limit=1, sort_desc=True)
    expect("Recorded steps", len(client.list_workflow_steps(last.workflow_id)), jobs)
    client.destroy()


def _measure(url: str, way: Callable[[str, str], Any]) -> Iterator[Figure]:
    for shape in (works.ONE, works.CHAIN, works.WIDE):
        with way(url, shape.work) as run:
            call = partial(_checked, run, shape.jobs, shape.parallel)
            yield timed(shape.work, call, shape.runs, shape.warm_up)
        _check_steps(url, shape.jobs)
    with way(url, works.BUSY) as run:
        yield throughput(works.BUSY, [partial(_checked, run, works.BUSY_JOBS)] * works.CLIENTS)
    _check_steps(url, works.BUSY_JOBS)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve", url, work]:
            _serve(url, work)
        case ["queued", url]:
            hand_back(_measure(url, _queued))
        case ["direct", url]:
            _launch(url)
            hand_back(_measure(url, _direct))
            DBOS.destroy()
