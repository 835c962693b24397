"""Prefect: runs of a served flow, from the request to the final state on its server."""

import asyncio
import sys
import time
from collections.abc import Iterator
from typing import Any

from prefect import get_client
from prefect.runner import Runner

from benchmarks import works
from benchmarks.frame import Figure, expect, timed
from benchmarks.peers.prefect_flow import chain
from benchmarks.peers.programs import hand_back, running

# The runner's default is 10 s. Much shorter ones take the cores from the work.
_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 120


async def _serve() -> None:
    runner = Runner(query_seconds=_POLL_SECONDS, pause_on_shutdown=False)
    await runner.aadd_flow(chain, name="served")
    await runner.start()


def _until(what: str, look: Any) -> Any:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (found := look()):
        if time.monotonic() > deadline:
            raise RuntimeError(f"Prefect gave no {what} in {_PATIENCE_SECONDS} s")
        time.sleep(_POLL_SECONDS / 2)
    return found


def _measure(client: Any) -> Iterator[Figure]:
    shape, runs = works.SCRIPTS, []
    (deployment,) = _until("deployment", client.read_deployments)

    def run() -> None:
        parameters = {"jobs": shape.jobs}
        runs.append(client.create_flow_run_from_deployment(deployment.id, parameters=parameters).id)
        _until("final state", lambda: client.read_flow_run(runs[-1]).state.is_final())

    def all_recorded() -> bool:
        completed = {"task_runs": {"state": {"type": {"any_": ["COMPLETED"]}}}}
        count = client.request("POST", "/task_runs/count", json=completed).json()
        return bool(count == shape.jobs * len(runs))

    yield timed(shape.work, run, shape.runs, shape.warm_up)
    expect("Final states", {client.read_flow_run(each).state.name for each in runs}, {"Completed"})
    # Its server records tasks some time after their flow has ended, which is not timed.
    _until("record of every task", all_recorded)


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        asyncio.run(_serve())
    else:
        command = [sys.executable, "-m", "benchmarks.peers.prefect_side", "serve"]
        with running(command), get_client(sync_client=True) as client:
            hand_back(_measure(client))
