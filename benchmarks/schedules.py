"""What 10,000 schedules cost between their ticks, and how soon a tick fires among them."""

import statistics
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from benchmarks.frame import (
    Client,
    Figure,
    Server,
    fresh_server,
    no_ops,
    pipeline,
    repeats,
    scaled,
    timed,
)
from benchmarks.usage import idle_cpu

PIPELINES = scaled(100)
EACH = 100
IDLE_SECONDS = repeats(30)
TICKS = repeats(20)
AT_ONCE = repeats(1000)
_SPAN = ("scheduled_for", "started_at")


def _idle_cpu(server: Server, work: str) -> Figure:
    share = idle_cpu([server.pid("scheduler"), server.pid("postgres")], IDLE_SECONDS) * 1000
    return Figure(work, share, "ms/s", f"CPU of the scheduler and Postgres over {IDLE_SECONDS} s")


def _delays(client: Client, code: str, count: int) -> list[float]:
    """Milliseconds from each tick to the start of its execution on a worker."""
    while True:
        time.sleep(1)
        path = f"/executions?pipeline={code}&status=FINISHED_SUCCESS&limit={count}"
        if len(found := client.call("GET", path)["items"]) == count:
            times = ([datetime.fromisoformat(each[key]) for key in _SPAN] for each in found)
            return [(started - tick).total_seconds() * 1000 for tick, started in times]


def _scheduled(code: str, schedules: list[dict[str, str]]) -> Any:
    named = [{"name": f"s{number}", **each} for number, each in enumerate(schedules)]
    return pipeline(code, no_ops(1), schedules=named)


def measure() -> Iterator[Figure]:
    month = (datetime.now(UTC).month + 5) % 12 + 1
    far_off = [{"cron": f"{n % 60} {n % 24} 1 {month} *"} for n in range(EACH)]
    many = f"{PIPELINES * EACH:,} schedules"
    with fresh_server() as server:
        yield _idle_cpu(server, "Idle, with no schedule")
        documents = [_scheduled(f"MANY{number}", far_off) for number in range(PIPELINES)]
        yield timed(f"Applying {many}", partial(server.client().apply, *documents), 1)
        yield _idle_cpu(server, f"Idle, with {many}")

        client, minutes = server.client(), iter(range(60))

        def change() -> None:
            cron = f"{next(minutes)} 0 2 {month} *"
            client.call("PATCH", "/pipelines/MANY0/schedules/s0", {"cron": cron})

        yield timed("Changing one of them", change, 50)
        client.apply(_scheduled("OFTEN", [{"every": "1s"}]))
        delays = _delays(client, "OFTEN", TICKS)
        note = f"median of {TICKS}; longest {max(delays):,.1f}"
        yield Figure("From a tick to its running execution", statistics.median(delays), "ms", note)
        client.apply(_scheduled("OFTEN", []))
        at = (datetime.now(UTC) + timedelta(seconds=15)).isoformat()
        client.apply(_scheduled("BURST", [{"at": at}] * AT_ONCE))
        last = max(_delays(client, "BURST", AT_ONCE))
        yield Figure(f"The same, for the last of {AT_ONCE:,} ticks at one instant", last, "ms")
