"""What the benchmarks share: a server of their own, a lean client, and the figures."""

import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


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

    def call(self, method: str, path: str, body: Any = None, kind: str = "application/json") -> Any:
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": kind}
        self._connection.request(method, f"/api/v1{path}", body, headers)
        response = self._connection.getresponse()
        text = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path} gave {response.status}: {text[:500]!r}")
        return json.loads(text) if text else None

    def apply(self, *documents: Any) -> None:
        """Each document as YAML, or as plain values."""
        texts = (each if isinstance(each, str) else json.dumps(each) for each in documents)
        self.call("POST", "/apply", "\n---\n".join(texts).encode(), "application/yaml")

    def start(self, code: str, **request: Any) -> Any:
        return self.call("POST", f"/pipelines/{code}/executions", request)

    def run(self, code: str, **request: Any) -> Any:
        """From the request to the recorded result, which must be a success."""
        execution = self.call("POST", f"/pipelines/{code}/executions?wait=300", request)
        if execution["status"] != "FINISHED_SUCCESS":
            raise RuntimeError(f"{code} is {execution['status']}: {execution['error']}")
        return execution


@dataclass(frozen=True, slots=True)
class Server:
    home: Path
    url: str
    token: str
    seconds_to_ready: float

    def client(self) -> Client:
        return Client(self.url, self.token)

    def pid(self, name: str) -> int:
        return int((self.home / "run" / f"{name}.pid").read_text())

    @property
    def database_url(self) -> str:
        stores = json.loads((self.home / "run" / "stores.json").read_text())
        return str(stores["HEADRACE_DATABASE_URL"])


@contextmanager
def fresh_server(*options: str) -> Iterator[Server]:
    """`headrace up` with default settings, on a new home."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("HEADRACE_")}
    with tempfile.TemporaryDirectory() as folder:
        home, began = Path(folder) / "home", time.perf_counter()
        command = [
            sys.executable,
            "-m",
            "headrace_cli",
            "up",
            f"--home={home}",
            "--port=0",
            *options,
        ]
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as launcher:
            try:
                while not (home / "client.json").exists():
                    if launcher.poll() is not None:
                        raise RuntimeError("headrace up failed")
                    time.sleep(0.01)
                seconds = time.perf_counter() - began
                client = json.loads((home / "client.json").read_text())
                yield Server(home, client["url"], client["token"], seconds)
            finally:
                launcher.terminate()


def pipeline(code: str, jobs: list[Any], *, parallel: bool = False, **settings: Any) -> Any:
    stage = {"name": "main", "parallel": parallel, "jobs": jobs}
    definition = {"max_parallel_jobs": 25, "stages": [stage]}
    return {"kind": "pipeline", "code": code, "definition": definition, **settings}


def no_ops(count: int) -> list[Any]:
    return [{"name": f"j{n}", "type": "set", "with": {"values": {"n": n}}} for n in range(count)]


def timed(work: str, call: Callable[[], object], runs: int, warm_up: int = 0) -> Figure:
    """The median of `runs` calls, in milliseconds."""
    times = []
    for _ in range(warm_up + runs):
        began = time.perf_counter()
        call()
        times.append((time.perf_counter() - began) * 1000)
    times = sorted(times[warm_up:])
    note = f"median of {runs}; 95th percentile {times[int(0.95 * (runs - 1))]:,.1f}"
    return Figure(work, statistics.median(times), "ms", note if runs > 1 else "")
