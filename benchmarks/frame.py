"""What the benchmarks share: a server of their own, a lean client, and the figures.

The peers' programs import this too, so it needs only the standard library.
"""

import http.client
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

SCALE = "BENCHMARK_SCALE"
MILLION = 1_000_000
_BLOCK = 1 << 20
_BOUNDARY = "headrace-benchmark"
_HEADRACE = Path(sys.executable).with_name("headrace")


@dataclass(frozen=True, slots=True)
class Figure:
    work: str
    value: float
    unit: str
    note: str = ""


class Client:
    """One connection. A heavier library would take its share of the cores from the server."""

    def __init__(self, url: str, token: str) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=600)
        self._token = token

    def open(
        self, method: str, path: str, body: Any = None, kind: str = "application/json"
    ) -> http.client.HTTPResponse:
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": kind}
        self._connection.request(method, f"/api/v1{path}", body, headers)
        response = self._connection.getresponse()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path} gave {response.status}: {response.read(500)!r}")
        return response

    def call(self, method: str, path: str, body: Any = None, kind: str = "application/json") -> Any:
        text = self.open(method, path, body, kind).read()
        return json.loads(text) if text else None

    def download(self, path: str, target: Path) -> None:
        with target.open("wb") as file:
            shutil.copyfileobj(self.open("GET", path), file, _BLOCK)

    def upload(self, path: Path) -> str:
        disposition = f'Content-Disposition: form-data; name="file"; filename="{path.name}"'
        head, tail = f"--{_BOUNDARY}\r\n{disposition}\r\n\r\n", f"\r\n--{_BOUNDARY}--\r\n"
        with path.open("rb") as file:
            body = chain([head.encode()], iter(partial(file.read, _BLOCK), b""), [tail.encode()])
            kind = f"multipart/form-data; boundary={_BOUNDARY}"
            return str(self.call("POST", "/uploads", body, kind)["id"])

    def apply(self, *documents: Any) -> None:
        """Each document as YAML, or as plain values."""
        texts = (each if isinstance(each, str) else json.dumps(each) for each in documents)
        self.call("POST", "/apply", "\n---\n".join(texts).encode(), "application/yaml")

    def start(self, code: str, **request: Any) -> Any:
        return self.call("POST", f"/pipelines/{code}/executions", request)

    def run(self, code: str, **request: Any) -> Any:
        """From the request to the recorded result, which must be a success."""
        return succeeded(self.call("POST", f"/pipelines/{code}/executions?wait=300", request))


@dataclass(frozen=True, slots=True)
class Server:
    home: Path
    url: str
    token: str
    seconds_to_ready: float
    launcher: int

    @property
    def scratch(self) -> Path:
        """A folder that goes when the server does."""
        return self.home.parent

    def cli(self, *arguments: object, status: int = 0) -> str:
        """The output of a `headrace` command, which must end with this status."""
        address = {"HEADRACE_URL": self.url, "HEADRACE_TOKEN": self.token}
        command = [str(each) for each in (_HEADRACE, *arguments)]
        done = subprocess.run(command, env=_environment() | address, capture_output=True, text=True)
        if done.returncode != status:
            raise RuntimeError(f"{command} failed: {done.stdout[-500:]}{done.stderr[-500:]}")
        return done.stdout

    def client(self) -> Client:
        return Client(self.url, self.token)

    def pid(self, name: str) -> int:
        return int((self.home / "run" / f"{name}.pid").read_text())

    @property
    def database_url(self) -> str:
        stores = json.loads((self.home / "run" / "stores.json").read_text())
        return str(stores["HEADRACE_DATABASE_URL"])


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("HEADRACE_")}


@contextmanager
def server_on(home: Path) -> Iterator[Server]:
    """`headrace up` with default settings. It says where it listens once every service is ready."""
    command, began = [str(_HEADRACE), "up", f"--home={home}", "--port=0"], time.perf_counter()
    with subprocess.Popen(command, env=_environment(), stdout=subprocess.PIPE) as launcher:
        try:
            if not any(b"http://" in line for line in launcher.stdout or ()):
                raise RuntimeError("headrace up failed")
            seconds = time.perf_counter() - began
            client = json.loads((home / "client.json").read_text())
            yield Server(home, client["url"], client["token"], seconds, launcher.pid)
        finally:
            launcher.terminate()
            launcher.communicate()


@contextmanager
def fresh_server() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, server_on(Path(folder) / "home") as server:
        yield server


def scaled(size: int) -> int:
    """A size, or a number of repetitions, under `--scale`."""
    return max(1, round(size * float(os.environ.get(SCALE, "1"))))


def repeats(runs: int) -> int:
    """Fewer at a small scale, and no more at a large one."""
    return min(runs, scaled(runs))


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise RuntimeError(f"{what}: expected {wanted}, got {found}")


def succeeded(execution: Any) -> Any:
    if execution["status"] != "FINISHED_SUCCESS":
        code, status, error = (execution[key] for key in ("pipeline", "status", "error"))
        raise RuntimeError(f"{code} is {status}: {error}")
    return execution


def pipeline(code: str, jobs: list[Any], *, parallel: bool = False, **settings: Any) -> Any:
    stage = {"name": "main", "parallel": parallel, "jobs": jobs}
    definition = {"max_parallel_jobs": 25, "stages": [stage]}
    return {"kind": "pipeline", "code": code, "definition": definition, **settings}


def no_ops(count: int) -> list[Any]:
    return [{"name": f"j{n}", "type": "set", "with": {"values": {"n": n}}} for n in range(count)]


def timed(work: str, call: Callable[[], object], runs: int, warm_up: int = 0) -> Figure:
    """The median of `runs` calls, in milliseconds."""
    times, runs, warm_up = [], repeats(runs), warm_up and repeats(warm_up)
    for _ in range(warm_up + runs):
        began = time.perf_counter()
        call()
        times.append((time.perf_counter() - began) * 1000)
    times = sorted(times[warm_up:])
    tail = (
        ("95th percentile", times[int(0.95 * (runs - 1))]) if runs >= 20 else ("longest", times[-1])
    )
    note = f"median of {runs}; {tail[0]} {tail[1]:,.1f}"
    return Figure(work, statistics.median(times), "ms", note if runs > 1 else "")


def both_ways(
    server: Server,
    work: str,
    rest: Callable[[Client], object],
    cli: Sequence[object],
    runs: int = 1,
) -> Iterator[Figure]:
    """One piece of work that can be repeated, through REST and through the command."""
    yield timed(f"{work}, REST", partial(rest, server.client()), runs)
    yield timed(f"{work}, CLI", partial(server.cli, *cli), min(runs, 3))


def get(path: str) -> Callable[[Client], Any]:
    return lambda client: client.call("GET", path)


def medians(figures: Iterable[Figure]) -> list[Figure]:
    """One figure for each work, from several rounds."""
    rounds: dict[str, list[Figure]] = {}
    for figure in figures:
        rounds.setdefault(figure.work, []).append(figure)
    return [
        Figure(
            work,
            statistics.median(each.value for each in found),
            found[0].unit,
            f"median of {', '.join(f'{each.value:,.1f}' for each in found)}",
        )
        for work, found in rounds.items()
    ]


def throughput(work: str, clients: list[Callable[[], object]], seconds: int = 10) -> Figure:
    """Calls finished in a second, with each client calling again as soon as it has its answer."""

    def keep_calling(until: float, call: Callable[[], object]) -> int:
        count = 0
        while time.perf_counter() < until:
            call()
            count += 1
        return count

    def rate(span: int) -> float:
        began = time.perf_counter()
        with ThreadPoolExecutor(len(clients)) as threads:
            finished = sum(threads.map(partial(keep_calling, began + span), clients))
        return finished / (time.perf_counter() - began)

    rate(1)
    return Figure(work, rate(repeats(seconds)), "a second", f"over {repeats(seconds)} s")
