import json
import os
import signal
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from tests.support.api import body_of
from tests.support.command import HEADRACE, environment
from tests.support.databases import execute
from tests.support.manifests import one_stage

DAY = "variables: {day: {type: date}, country: {}}"
ORIGINS = "origins: [{code: FR, variables: {country: FR}}, {code: NO}]"


def soon():
    return (datetime.now(UTC) + timedelta(seconds=1.5)).isoformat()


def ticks_of(api, code):
    found = api.items("/executions", pipeline=code)
    return sorted(datetime.fromisoformat(each["scheduled_for"]) for each in found)


def test_a_schedule_runs_its_origin_with_its_variables_at_its_time(api, code, eventually):
    api.apply(one_stage(code, settings=ORIGINS, definition=DAY))
    at, path = soon(), f"/pipelines/{code}/schedules"
    variables = {"day": "${run.scheduled_for | date}"}
    new = {"name": "once", "at": at, "origin": "fr", "variables": variables, "priority": 3}
    body_of(api.post(path, json=new))
    (tick,) = eventually(lambda: api.items(f"{path}/once/ticks"))
    run = api.wait(tick["execution_id"])
    assert (run["status"], run["trigger"], run["priority"]) == ("FINISHED_SUCCESS", "schedule", 3)
    assert run["variables"] == {"day": at[:10], "country": "FR"}
    assert ticks_of(api, code) == [datetime.fromisoformat(at)]
    assert body_of(api.get(f"{path}/once"))["next_times"] == []
    assert body_of(api.put(f"{path}/once", json=new))["next_at"] is None


def test_a_queued_tick_starts_when_the_run_before_it_ends(api, code, eventually):
    schedule = "schedules: {name: s, every: 1s, overlap: queue}"
    api.apply(one_stage(code, "{name: w, type: wait, with: {duration: 1h}}", settings=schedule))
    path = f"/pipelines/{code}/schedules/s"
    eventually(lambda: body_of(api.get(path))["queued"])
    # No later tick may be what wakes the scheduler.
    assert body_of(api.patch(path, json={"cron": "@yearly"}))["every"] is None
    (first,) = api.items("/executions", pipeline=code)
    body_of(api.post(f"/executions/{first['id']}/cancel"))
    eventually(lambda: len(ticks_of(api, code)) == 2, timeout=20)
    assert api.delete(path).status_code == 204
    body_of(api.post(f"/executions/{api.items('/executions', pipeline=code)[0]['id']}/cancel"))


@pytest.mark.parametrize(
    ("fields", "path", "cause"),
    [
        ({"cron": "0 0 30 2 *"}, "cron", "never fires"),
        ({"timezone": "Mars/Olympus"}, "timezone", "unknown time zone"),
        ({"cron": None, "at": "2020-01-01T00:00:00"}, "at", "has passed"),
        ({"origin": None}, "origin", "say which origin"),
        ({"variables": {"country": "DE"}}, "variables.country", "fixes 'country'"),
        ({"variables": {"day": "soon"}}, "variables.day", "not a date"),
        ({"variables": {"day": "${run.at}"}}, "variables.day", "unknown name 'at'"),
        ({"variables": {"day": "${1 / 0}"}}, "variables", "division by zero"),
        ({"variables": {"day": "\ud800"}}, "variables.day", "surrogate"),
        ({"overlap": "qeue"}, "overlap", "did you mean 'queue'"),
    ],
)
def test_a_schedule_that_could_not_run_is_refused(api, code, fields, path, cause):
    api.apply(one_stage(code, settings=ORIGINS, definition=DAY))
    body = json.dumps({"name": "s", "cron": "@daily", "origin": "FR"} | fields)
    headers = {"Content-Type": "application/json"}
    answer = api.post(f"/pipelines/{code}/schedules", content=body, headers=headers)
    (error,) = answer.json()["errors"]
    assert (answer.status_code, error["path"]) == (422, path)
    assert cause in error["message"]


def test_a_pipeline_that_needs_an_upload_cannot_be_scheduled(api, code):
    api.apply(one_stage(code, definition="files: {report: {required: true}}"))
    answer = api.post(f"/pipelines/{code}/schedules", json={"name": "s", "cron": "@daily"})
    assert "needs the uploaded file 'report'" in answer.json()["detail"]


def test_the_preview_gives_local_times(api):
    asked = {"cron": "30 2 * * *", "timezone": "Europe/Berlin", "count": 2}
    answer = api.post("/schedules/preview", json=asked | {"after": "2027-10-31T00:00:00"})
    assert body_of(answer) == {"times": ["2027-10-31T02:30:00+02:00", "2027-11-01T02:30:00+01:00"]}


def test_the_commands_manage_schedules(api, cli, code):
    api.apply(one_stage(code, definition=DAY))
    assert "next tick" in cli("schedules", "add", code, "s", "--cron", "@yearly").stdout
    assert cli("schedules", "add", code, "S", "--every", "1h").returncode == 1
    cli("schedules", "edit", code, "s", "--every", "90m", "--var", "country=007")
    cli("schedules", "pause", code, "s")
    (found,) = (s for s in json.loads(cli("schedules", "--json").stdout) if s["pipeline"] == code)
    assert (found["every"], found["paused"]) == ("1h30m", True)
    assert found["variables"] == {"country": "007"}


def test_each_tick_runs_once_while_leaders_are_killed(start_server, eventually):
    server = start_server()
    stores = {"HEADRACE_DATABASE_URL": server.database_url, "HEADRACE_REDIS_URL": server.redis_url}
    others = [subprocess.Popen([*HEADRACE, "scheduler"], env=environment(stores)) for _ in range(2)]
    api, killed = server.api, []

    def new_leader():
        rows = execute(server.database_url, "SELECT pid FROM services WHERE leader")
        return next((row[0] for row in rows if row[0] not in killed), None)

    def wait_for_a_tick():
        moment = datetime.now(UTC)
        eventually(lambda: any(tick > moment for tick in ticks_of(api, "TICKS")), interval=0.1)

    try:
        schedule = "schedules: {name: s, cron: '* * * * * *', missed: all, overlap: allow}"
        api.apply(one_stage("TICKS", settings=schedule))
        for _ in range(3):
            wait_for_a_tick()
            killed.append(eventually(new_leader))
            os.kill(killed[-1], signal.SIGKILL)
        wait_for_a_tick()
        assert {b - a for a, b in pairwise(ticks_of(api, "TICKS"))} == {timedelta(seconds=1)}
    finally:
        for other in others:
            other.kill()
            other.wait()
