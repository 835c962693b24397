"""The cost of the orchestration itself: jobs that do nothing, from REST request to result."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.frame import Figure, Server, fresh_server, no_ops, pipeline, timed

CLIENTS = 32
SECONDS = 10


def _throughput(server: Server, seconds: float) -> float:
    def keep_running(_: int) -> int:
        client, count = server.client(), 0
        while time.perf_counter() < began + seconds:
            client.run("THREE")
            count += 1
        return count

    began = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        finished = sum(clients.map(keep_running, range(CLIENTS)))
    return finished / (time.perf_counter() - began)


def measure() -> Iterator[Figure]:
    scripts = [{"name": f"j{n}", "type": "python", "with": {"script": "pass"}} for n in range(40)]
    with fresh_server() as server:
        yield Figure("Start to ready, on a new home", server.seconds_to_ready, "s")
        client = server.client()
        client.apply(
            pipeline("ONE", no_ops(1)),
            pipeline("THREE", no_ops(3)),
            pipeline("CHAIN", no_ops(40)),
            pipeline("WIDE", no_ops(100), parallel=True),
            pipeline("SCRIPTS", scripts),
        )
        yield timed("One no-op job", partial(client.run, "ONE"), 300, warm_up=30)
        yield timed("A chain of 40", partial(client.run, "CHAIN"), 100, warm_up=5)
        yield timed("100 in parallel, 25 at a time", partial(client.run, "WIDE"), 100, warm_up=5)
        yield timed("A chain of 40 python scripts", partial(client.run, "SCRIPTS"), 10, warm_up=1)
        _throughput(server, 1)
        rate = _throughput(server, SECONDS)
        yield Figure(
            f"Three-job executions, {CLIENTS} clients", rate, "a second", f"over {SECONDS} s"
        )
