"""One run: a wave of requests for each fault, and then the evidence."""

import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

from tests.chaos.cluster import LEASE_SECONDS, running_cluster
from tests.chaos.evidence import gather
from tests.chaos.faults import FAULTS
from tests.chaos.workload import Client, draw_requests

_REQUESTS_PER_ROUND = 600
_WAVE_SECONDS = 2
_BACKLOG = 100
_STUCK_SECONDS = 30
_UNFINISHED = """
    SELECT (SELECT count(*) FROM executions WHERE finished_at IS NULL)
        + (SELECT count(*) FROM backfills WHERE finished_at IS NULL),
        (SELECT max(finished_at) FROM executions WHERE trigger <> 'schedule')
"""


def _work_off(cluster, most):
    """Wait until no more than `most` are unfinished, or none has ended for a long time."""
    last_end, since = None, time.monotonic()

    def done():
        nonlocal last_end, since
        ((left, end),) = cluster.query(_UNFINISHED)
        if end != last_end:
            last_end, since = end, time.monotonic()
        return left <= most or time.monotonic() - since > _STUCK_SECONDS

    cluster.wait_for(done, timeout=3600)


def run(folder, seed, count, fenced=True, say=print, faults=FAULTS):
    random, marks = Random(seed), folder / "marks"
    requests = draw_requests(random, count)
    rounds = max(count // _REQUESTS_PER_ROUND, 1)
    plan = [fault for _ in range(rounds) for fault in random.sample(faults, len(faults))]
    with running_cluster(folder / "home", fenced) as cluster, ThreadPoolExecutor(1) as sender:
        client, began = Client(cluster.api, marks), time.monotonic()
        client.set_up()
        first_tick = client.start_ticking()
        for number, fault in enumerate(plan):
            client.backfill(f"b{number}", 4)
            wave = sender.submit(client.send, requests[number :: len(plan)], _WAVE_SECONDS)
            time.sleep(random.uniform(0.2, 0.6) * _WAVE_SECONDS)
            say(f"{time.monotonic() - began:5.0f} s  {fault.__name__.replace('_', ' ')}")
            fault(cluster, client, Random(random.random()))
            cluster.wait_for(cluster.whole)
            wave.result()
            # Or most of the work would be done after the last fault.
            _work_off(cluster, _BACKLOG)
        expected_ticks = client.stop_ticking(first_tick)
        _work_off(cluster, 0)
        # An attempt that goes on although it was replaced shows in no row, so it needs time.
        time.sleep(LEASE_SECONDS)
        return gather(cluster, client, marks, expected_ticks)
