"""The peers' figures, each on a new Postgres that is set up as `headrace up` sets up its own."""

import http.client
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks import works
from benchmarks.cases import Delivery
from benchmarks.frame import Figure, medians, repeats
from benchmarks.peers.programs import environment, program, running, side
from benchmarks.usage import idle
from headrace_cli.launch.ports import LOOPBACK, reserve
from tests.support.databases import bare_postgres


@contextmanager
def _place() -> Iterator[tuple[str, dict[str, str]]]:
    """A database's URL, and an environment."""
    with tempfile.TemporaryDirectory() as folder, bare_postgres(Path(folder) / "store") as url:
        yield url, environment(Path(folder))


def dbos(way: str) -> list[Figure]:
    with _place() as (url, env):
        return side("dbos", env, way, url)


def dlt(way: str, first: Delivery) -> list[Figure]:
    with _place() as (url, env):
        return side(
            "dlt", env | {"RUNTIME__LOG_LEVEL": "ERROR"}, way, url, first.path.parent, first.rows
        )


@dataclass(frozen=True, slots=True)
class _Prefect:
    pid: int
    env: dict[str, str]
    seconds_to_ready: float


def _ready(port: int) -> bool:
    with suppress(OSError), closing(http.client.HTTPConnection(LOOPBACK, port)) as connection:
        connection.request("GET", "/api/ready")
        return connection.getresponse().status == 200
    return False


@contextmanager
def _prefect_server(url: str, env: dict[str, str]) -> Iterator[_Prefect]:
    with ExitStack() as held:
        port = reserve(held)
    env = env | {
        "PREFECT_API_URL": f"http://{LOOPBACK}:{port}/api",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": url.replace("://", "+asyncpg://", 1),
        "PREFECT_LOGGING_LEVEL": "WARNING",
        "PREFECT_LOGGING_TO_API_ENABLED": "false",
    }
    command = [program("prefect", "prefect"), "server", "start", "--no-ui"]
    began = time.perf_counter()
    with running([*command, f"--host={LOOPBACK}", f"--port={port}"], env) as server:
        while not _ready(port):
            if server.poll() is not None:
                raise RuntimeError("prefect server start failed")
            time.sleep(0.02)
        yield _Prefect(server.pid, env, time.perf_counter() - began)


def prefect_chain() -> list[Figure]:
    with _place() as place, _prefect_server(*place) as server:
        return side("prefect", server.env)


def prefect_footprint() -> list[Figure]:
    with _place() as place:
        with _prefect_server(*place) as server:
            first = [Figure(works.START_NEW, server.seconds_to_ready, "s"), *idle(server.pid)]
        again = []
        for _ in range(repeats(works.RESTARTS)):
            with _prefect_server(*place) as server:
                again.append(Figure(works.START_AGAIN, server.seconds_to_ready, "s"))
        return [*first, *medians(again)]
