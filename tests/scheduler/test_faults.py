"""Kills and freezes the processes of one server, which has one slot and a short lease."""

import os
import signal
from contextlib import contextmanager

import psutil
import pytest
import redis

from headrace.bus.reports import STREAM
from tests.support.definitions import (
    child,
    gated,
    job,
    manifest,
    runs_of,
    sets,
    stage,
    staged,
    waits,
)
from tests.support.server import Server

pytestmark = pytest.mark.xdist_group("faults")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    env = {"HEADRACE_LEASE_SECONDS": 2, "HEADRACE_WORKER_SLOTS": 1, "HEADRACE_DRAIN_SECONDS": 30}
    started = Server(folder / "home", folder / "up.log", env).start()
    yield started
    print(started.log_tails())
    started.stop()


@pytest.fixture
def api(server, eventually):
    eventually(lambda: server.api.get("/status").json().get("online"))
    return server.api


@pytest.fixture
def gate(tmp_path):
    yield tmp_path / "go"
    (tmp_path / "go").touch()


@pytest.fixture
def held(api, code, gate, eventually):
    """Starts a pipeline of these jobs, and gives the execution once its gated job runs."""

    def start(*jobs, settings=None):
        api.apply(staged(code, stage(*jobs), settings=settings))
        execution = api.start(code)
        eventually(lambda: runs_of(gate))
        return execution

    return start


@contextmanager
def frozen(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


def show(api, execution):
    return api.get(f"/executions/{execution['id']}").json()


def test_flows_three_deep_finish_on_one_slot(api, code):
    levels = [staged(f"{code}{n}", stage(child("down", f"{code}{n + 1}"))) for n in range(3)]
    api.apply(manifest(*levels, staged(f"{code}3", stage(job("leaf")))))
    assert api.run(f"{code}0")["status"] == "FINISHED_SUCCESS"


def test_a_long_wait_holds_no_slot(api, code):
    api.apply(
        manifest(staged(code, stage(waits("long", "1h"))), staged(f"{code}B", stage(job("a"))))
    )
    sleeper = api.start(code)
    assert api.run(f"{code}B")["status"] == "FINISHED_SUCCESS"
    assert show(api, sleeper)["status"] == "RUNNING"


def test_after_a_crash_a_job_with_effects_is_not_run_again(server, api, code, held, gate, tmp_path):
    (tmp_path / "done").touch()
    jobs = (gated("done", tmp_path / "done"), gated("cut", gate), job("after"))
    execution = held(*jobs, settings={"conflicts": [code]})
    following = api.start(code)
    os.kill(server.pid("worker-1"), signal.SIGKILL)
    assert api.wait(execution)["status"] == "FAILED"
    recorded = api.jobs(execution)
    assert "outcome is unknown" in recorded["cut"]["error"]
    assert [recorded[name]["status"] for name in ("done", "after")] == ["SUCCEEDED"] * 2
    assert not psutil.pid_exists(runs_of(gate)[0])
    gate.touch()
    assert api.wait(following)["status"] == "FINISHED_SUCCESS"
    assert len(runs_of(gate)) == len(runs_of(tmp_path / "done")) == 2


@pytest.mark.parametrize("safe", [{"retry": {"attempts": 2}}, {"effects": False}])
def test_after_a_crash_a_safe_job_runs_again(server, api, held, gate, safe, eventually):
    last = sets("last", {"n": "${jobs.first.values.n}"})
    execution = held(sets("first", {"n": 7}), gated("cut", gate, **safe), last)
    os.kill(server.pid("worker-1"), signal.SIGKILL)
    eventually(lambda: len(runs_of(gate)) == 2)
    gate.touch()
    assert api.wait(execution)["status"] == "FINISHED_SUCCESS"
    assert api.jobs(execution)["last"]["values"] == {"n": 7}
    assert "execution.rescued" in [event["type"] for event in api.events(execution)]


def test_a_worker_that_dies_between_claim_and_start_loses_nothing(server, api, code, eventually):
    api.apply(staged(code, stage(job("a"))))
    worker = server.pid("worker-1")
    os.kill(worker, signal.SIGSTOP)
    execution = api.start(code)
    eventually(lambda: show(api, execution)["status"] == "RUNNING")
    os.kill(worker, signal.SIGKILL)
    assert api.wait(execution)["status"] == "FINISHED_SUCCESS"


def test_a_worker_that_wakes_after_its_lease_is_refused(server, api, held, gate, eventually):
    execution = held(gated("cut", gate), job("after", needs=["cut"]))
    with frozen(server.pid("worker-1")):
        eventually(lambda: "execution.rescued" in [e["type"] for e in api.events(execution)])
        assert not psutil.pid_exists(runs_of(gate)[0])
    assert api.wait(execution)["status"] == "FAILED"
    assert [each["status"] for each in api.jobs(execution).values()] == ["FAILED", "SKIPPED"]


def test_a_worker_that_is_told_to_stop_finishes_its_job_and_hands_over(
    server, api, held, gate, eventually
):
    execution = held(gated("hold", gate), job("after"))
    os.kill(server.pid("worker-1"), signal.SIGTERM)
    eventually(lambda: not api.get("/status").json()["online"])
    gate.touch()
    finished = api.wait(execution)
    assert (finished["status"], finished["attempt"], len(runs_of(gate))) == (
        "FINISHED_SUCCESS",
        2,
        1,
    )


def test_the_api_needs_only_postgres_and_emptying_redis_loses_nothing(
    server, api, code, eventually
):
    api.apply(staged(code, stage(job("a"), job("b"))))
    others = [server.pid(name) for name in ("scheduler", "worker-1", "redis")]
    with frozen(*others):
        execution = api.start(code)
        assert execution["status"] == "SCHEDULED"
    api.wait(execution)

    with redis.from_url(server.redis_url) as client, frozen(server.pid("worker-1")):
        lost = [api.start(code), api.start(code)]
        eventually(lambda: client.keys("arq:job:*"))
        client.flushall()
    assert [api.wait(each)["status"] for each in lost] == ["FINISHED_SUCCESS"] * 2


def test_reports_that_redis_loses_are_sent_again(server, api, held, gate, eventually):
    execution = held(gated("hold", gate), job("say", "log", {"message": "once"}))
    scheduler = server.pid("scheduler")
    with redis.from_url(server.redis_url) as client:
        os.kill(scheduler, signal.SIGSTOP)
        gate.touch()
        eventually(lambda: b"FINISHED" in client.xrevrange(STREAM, count=1)[0][1][b"reports"])
        client.flushall()
        client.xadd(STREAM, {"reports": "not JSON"})
        os.kill(scheduler, signal.SIGKILL)
    assert api.wait(execution)["status"] == "FINISHED_SUCCESS"
    assert api.logs(execution).count("once") == 1


@pytest.mark.parametrize(("name", "how"), [("postgres", signal.SIGQUIT), ("redis", signal.SIGKILL)])
def test_the_services_reconnect_by_themselves(server, api, code, held, gate, name, how, eventually):
    services = [server.pid(each) for each in ("api", "scheduler", "worker-1")]
    execution = held(gated("hold", gate, retry={"attempts": 2}))
    old = server.pid(name)
    os.kill(old, how)
    eventually(lambda: not psutil.pid_exists(old))
    gate.touch()
    path = f"/executions/{execution['id']}"
    eventually(lambda: api.get(path).json()["status"] == "FINISHED_SUCCESS")
    assert api.run(code)["status"] == "FINISHED_SUCCESS"
    assert services == [server.pid(each) for each in ("api", "scheduler", "worker-1")]


def test_only_sandbox_children_load_duckdb(server, api, code):
    api.apply(staged(code, stage(job("rows", "rows", {"columns": ["n"], "rows": [[1]]}))))
    assert api.run(code)["status"] == "FINISHED_SUCCESS"

    def has_duckdb(process):
        return any("duckdb" in each.path for each in process.memory_maps())

    services = [psutil.Process(server.pid(name)) for name in ("api", "scheduler", "worker-1")]
    assert not any(map(has_duckdb, services))
    assert any(map(has_duckdb, services[2].children(recursive=True)))
