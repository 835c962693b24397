"""How soon `headrace up` is ready, and what its three services use when idle."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import works
from benchmarks.frame import Figure, medians, repeats, server_on
from benchmarks.loading import create, few_rows, load_by_cli
from benchmarks.usage import SETTLE_SECONDS, idle, resident


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        home, again = Path(folder) / "home", []
        with server_on(home) as server:
            yield Figure(works.START_NEW, server.seconds_to_ready, "s")
            services = [server.pid(name) for name in ("api", "scheduler", "worker-1")]
            yield from idle(*services)
            beside = resident(server.launcher) - resident(server.pid("postgres"))
            yield Figure("Idle memory, resident, with the launcher and Redis", beside, "MB")
            create(server, "FEW")
            load_by_cli(server, "FEW", next(few_rows(server, 0, 10)), new=10)
            time.sleep(SETTLE_SECONDS)
            yield Figure("Idle memory, resident, soon after a load", resident(*services), "MB")
        for _ in range(repeats(works.RESTARTS)):
            with server_on(home) as server:
                again.append(Figure(works.START_AGAIN, server.seconds_to_ready, "s"))
        yield from medians(again)
