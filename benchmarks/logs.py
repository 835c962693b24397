"""A job that floods its log, and many clients that follow one."""

import json
import resource
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPResponse
from typing import Any

from benchmarks.frame import (
    MILLION,
    Figure,
    Server,
    both_ways,
    expect,
    fresh_server,
    get,
    pipeline,
    scaled,
    timed,
)
from benchmarks.usage import with_peak

TICKS = 30
_TICKING = f"""
import os, time
while not os.path.exists(os.environ["GO"]):
    time.sleep(0.01)
for _ in range({TICKS}):
    print("tick", time.time(), flush=True)
    time.sleep(0.1)
"""


def _script(code: str, script: str, **env: str) -> Any:
    job = {"name": "say", "type": "python", "with": {"script": script, "env": env}}
    return pipeline(code, [job])


def _flood(server: Server, lines: int) -> Iterator[Figure]:
    server.client().apply(_script("FLOOD", f"for n in range({lines}): print('This is line', n)"))
    work, saved = f"A job that logs {lines:,} lines", server.scratch / "log.txt"
    run = partial(timed, f"{work}, REST", partial(server.client().run, "FLOOD"), 1)
    yield with_peak("the worker", server.pid("worker-1"), run)
    last = server.client().call("GET", "/executions?limit=1")["items"][0]["id"]
    yield timed(f"{work}, CLI", partial(server.cli, "run", "FLOOD"), 1)
    page = partial(get(f"/executions/{last}/logs?limit=1000"), server.client())
    yield timed("The first page of its log, REST", page, 5)
    whole = f"/executions/{last}/logs.txt"
    yield from both_ways(
        server, "All that is kept", lambda client: client.download(whole, saved), ["logs", last]
    )
    expect("The last line is kept", f"This is line {lines - 1}\n" in saved.read_text(), True)


def _delays(stream: HTTPResponse) -> list[float]:
    """Milliseconds from the printing of each line to its arrival."""
    delays = []
    for line in stream:
        if line.startswith(b"data:") and b'"tick ' in line:
            printed = float(json.loads(line[5:])["message"].split()[1])
            delays.append((time.time() - printed) * 1000)
    expect("Lines that a follower got", len(delays), TICKS)
    return delays


def _follow(server: Server, clients: int) -> Iterator[Figure]:
    go = server.scratch / f"go-{clients}"
    go.unlink(missing_ok=True)
    server.client().apply(_script("TICKING", _TICKING, GO=str(go)))
    execution = server.client().start("TICKING")["id"]

    def by_cli() -> float:
        ticks = server.cli("logs", execution, "--follow").split("tick ")[1:]
        expect("Lines that the command showed", len(ticks), TICKS)
        return (time.time() - float(ticks[-1].split()[0])) * 1000

    with ThreadPoolExecutor(clients + 1) as threads:
        try:
            command = threads.submit(by_cli)
            path = f"/executions/{execution}/stream"
            streams = [server.client().open("GET", path) for _ in range(clients)]
            followers = threads.map(_delays, streams)
        finally:
            go.touch()
        delays = [delay for follower in followers for delay in follower]
    work = f"From a line to each of {clients:,} followers, REST"
    yield Figure(work, statistics.median(delays), "ms", f"longest {max(delays):,.0f}")
    yield Figure("From the last line to the end of one more, CLI", command.result(), "ms")


def measure() -> Iterator[Figure]:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with fresh_server() as server:
        for lines in (MILLION, 10 * MILLION):
            yield from _flood(server, scaled(lines))
        for clients in (200, 2000):
            yield from _follow(server, scaled(clients))
