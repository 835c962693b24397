"""Flows, cancel, rerun and resume."""

import psutil

from tests.support.definitions import (
    child,
    gated,
    job,
    manifest,
    runs_of,
    sets,
    shell,
    stage,
    staged,
    statuses,
    waits,
)

TIDY = stage(sets("tidy", {"status": "${run.status}"}), always=True)


def act(api, execution, verb, **body):
    response = api.post(f"/executions/{execution['id']}/{verb}", params={"wait": 60}, json=body)
    return response.raise_for_status().json()


def children(api, execution):
    return api.items("/executions", parent=execution["id"])[::-1]


def is_running(api, execution, name):
    return api.jobs(execution)[name]["status"] == "RUNNING"


def test_a_flow_gathers_the_results_of_its_children(api, code):
    by_level = stage(
        job("say", "log", {"message": "hi", "level": "warning"}, when="${vars.level == 1}"),
        job("bad", "fail", {"message": "level two"}, when="${vars.level == 2}"),
    )
    each = child(
        "each", f"{code}C", {"variables": {"level": "${item}"}}, for_each="${range(vars.n)}"
    )
    api.apply(
        manifest(
            staged(f"{code}C", by_level, variables={"level": {"type": "integer"}}),
            staged(
                code,
                stage(each, parallel=True),
                variables={"n": {"type": "integer"}},
                settings={"type": "flow"},
            ),
        )
    )
    flows = [api.run(code, variables={"n": n}) for n in (1, 2, 3)]
    assert [flow["status"] for flow in flows] == ["FINISHED_SUCCESS", "FINISHED_WARNING", "FAILED"]
    assert "level two" in flows[2]["error"]
    assert sorted(each["variables"]["level"] for each in children(api, flows[2])) == [0, 1, 2]


def test_the_tree_shows_each_execution_before_its_children(api, cli, code):
    twice = [
        staged(f"{code}{n}", stage(child("c", f"{code}{n + 1}", for_each=[1, 2]))) for n in (0, 1)
    ]
    api.apply(manifest(*twice, staged(f"{code}2", stage(job("leaf")))))
    flow = api.run(f"{code}0")
    tree = api.items(f"/executions/{flow['id']}/tree", limit=3)
    assert [each["depth"] for each in tree] == [0, 1, 2, 2, 1, 2, 2]
    shown = cli("executions", "tree", flow["id"]).stdout.splitlines()[1:]
    assert [line.index(code) for line in shown] == [0, 2, 4, 4, 2, 4, 4]


def test_a_flow_that_runs_itself_stops_at_the_depth_limit(run, code):
    execution, _ = run(stage(child("again", code)))
    assert "HEADRACE_MAX_FLOW_DEPTH" in execution["error"]


def test_a_child_that_cannot_start_fails_its_job(run, code):
    _, jobs = run(stage(child("absent", "NO_SUCH"), child("bad", code, {"variables": {"x": 1}})))
    assert "no pipeline 'NO_SUCH'" in jobs["absent"]["error"]
    assert "unknown variable 'x'" in jobs["bad"]["error"]


def test_cancel_reaches_a_childs_grandchildren_and_runs_clean_up(api, code, tmp_path, eventually):
    pids = tmp_path / "pids"
    script = 'setsid sleep 600 & echo $! > "$F.new"; echo $$ >> "$F.new"; mv "$F.new" "$F"; wait'
    api.apply(
        manifest(
            staged(f"{code}C", stage(shell("deep", script, {"F": pids})), TIDY),
            staged(code, stage(child("child", f"{code}C"), job("next")), TIDY),
        )
    )
    flow = api.start(code)
    eventually(pids.exists)
    cancelled = act(api, flow, "cancel")
    assert (cancelled["status"], cancelled["error"]) == ("CANCELLED", "Cancelled by admin")
    assert not any(psutil.pid_exists(int(pid)) for pid in pids.read_text().split())
    (inner,) = children(api, flow)
    assert inner["status"] == "CANCELLED"
    assert list(statuses(api.jobs(flow)).values()) == ["CANCELLED", "CANCELLED", "SUCCEEDED"]
    assert api.jobs(inner)["tidy"]["values"] == {"status": "CANCELLED"}
    assert "execution.cancelling" in [event["type"] for event in api.events(flow)]
    assert act(api, flow, "cancel") == cancelled


def test_cancel_stops_a_long_query(api, code, eventually):
    query = "SELECT sum(hash(a.range, b.range)) FROM input, range(9999999) a, range(9999999) b"
    rows = job("rows", "rows", {"columns": ["n"], "rows": [[1]]})
    api.apply(staged(code, stage(rows, job("long", "sql", {"query": query}))))
    execution = api.start(code)
    eventually(lambda: is_running(api, execution, "long"))
    assert act(api, execution, "cancel")["status"] == "CANCELLED"


def test_cancel_during_a_retry_delay_makes_no_further_try(api, code, eventually):
    api.apply(staged(code, stage(job("bad", "fail", retry={"attempts": 3, "delay": "1h"}))))
    execution = api.start(code)
    eventually(lambda: "job.retrying" in [event["type"] for event in api.events(execution)])
    assert act(api, execution, "cancel")["status"] == "CANCELLED"
    assert api.jobs(execution)["bad"]["metrics"]["attempts"] == 1


def test_a_cancelled_child_fails_its_parents_job(api, code, eventually):
    api.apply(
        manifest(
            staged(f"{code}C", stage(waits("long", "1h"))),
            staged(code, stage(child("c", f"{code}C"))),
        )
    )
    flow = api.start(code)
    act(api, eventually(lambda: children(api, flow))[0], "cancel")
    assert api.wait(flow)["status"] == "FAILED"
    assert "CANCELLED" in api.jobs(flow)["c"]["error"]


def test_a_timeout_cancels_the_child(api, run, code):
    api.apply(staged(f"{code}C", stage(waits("long", "1h"))))
    for job_limit, limit in (({"timeout": "300ms"}, {}), ({}, {"timeout": "300ms"})):
        flow, _ = run(stage(child("c", f"{code}C", **job_limit)), **limit)
        assert flow["status"] == "FAILED"
        assert [each["status"] for each in children(api, flow)] == ["CANCELLED"]


def test_a_timeout_and_a_cancel_together_end_it_once(api, code):
    api.apply(staged(code, stage(waits("long", "1h")), TIDY, timeout="10ms"))
    for _ in range(10):
        execution = act(api, api.start(code), "cancel")
        ends = [e for e in api.events(execution) if e["type"] == "execution.finished"]
        assert [end["message"].split(":")[0] for end in ends] == [execution["status"]]


def test_clean_up_outlasts_a_cancel_unless_told_otherwise(api, code, tmp_path, eventually):
    api.apply(staged(code, stage(gated("tidy", tmp_path / "never"), always=True)))
    execution = api.start(code)
    eventually(lambda: runs_of(tmp_path / "never"))
    path = f"/executions/{execution['id']}/cancel"
    assert api.post(path, params={"wait": 0.3}).json()["status"] == "CANCELLING"
    assert act(api, execution, "cancel", force=True)["status"] == "CANCELLED"


def test_an_execution_that_waits_for_its_time_is_cancelled_at_once(api, code):
    api.apply(staged(code, stage(job("a")), TIDY))
    execution = api.start(code, start_at="2999-01-01T00:00:00Z")
    cancelled = api.post(f"/executions/{execution['id']}/cancel").json()
    assert (cancelled["status"], cancelled["started_at"]) == ("CANCELLED", None)


def test_a_run_keeps_its_version_through_a_publish(api, code, tmp_path, eventually):
    def version(number):
        return staged(
            code,
            stage(gated("hold", tmp_path / "go"), waits("w", "1100ms"), sets("v", {"n": number})),
        )

    api.apply(version(1))
    execution = api.start(code)
    eventually(lambda: runs_of(tmp_path / "go"))
    api.apply(version(2))
    (tmp_path / "go").touch()
    assert (api.wait(execution)["version"], api.jobs(execution)["v"]["values"]) == (1, {"n": 1})


def test_a_rerun_takes_the_same_variables_unless_given_others(api, run):
    first, _ = run(
        stage(job("a")), variables={"x": {}, "y": {}}, request={"variables": {"x": 1, "y": 2}}
    )
    again = act(api, first, "rerun", variables={"y": 3})
    assert (again["trigger"], again["variables"]) == ("rerun", {"x": "1", "y": "3"})


def test_a_resume_on_a_corrected_version_runs_only_what_it_must(api, run, code, tmp_path):
    (tmp_path / "once").touch()
    (tmp_path / "each").touch()
    script = 'echo 1 >> "$F.runs"; test "$N" != 1 -o -e "$F.fixed"'
    items = shell("items", script, {"F": tmp_path / "each", "N": "${item}"}, for_each=[0, 1, 2])
    kept = stage(
        gated("once", tmp_path / "once"),
        job("rows", "rows", {"columns": ["n"], "rows": [[1]]}),
        items,
    )
    failed, _ = run(kept, stage(job("last", "fail")), TIDY)
    (tmp_path / "each.fixed").touch()
    assert act(api, failed, "resume", version="same")["error"].startswith("Job last failed")
    assert len(runs_of(tmp_path / "each")) == 4

    api.apply(staged(code, kept, stage(job("last", "sql", {"query": "FROM input"})), TIDY))
    resumed = act(api, failed, "resume")
    assert (resumed["status"], resumed["version"]) == ("FINISHED_SUCCESS", 2)
    assert len(runs_of(tmp_path / "once")) == 1
    assert api.jobs(resumed)["tidy"]["values"] == {"status": "RUNNING"}
    assert api.post(f"/executions/{resumed['id']}/resume").status_code == 409


def test_resuming_a_flow_resumes_its_failed_child(api, run, code, tmp_path):
    (tmp_path / "once").touch()
    check = shell("check", 'test -e "$F"', {"F": tmp_path / "fixed"})
    api.apply(staged(f"{code}C", stage(gated("once", tmp_path / "once"), check)))
    failed, _ = run(stage(child("c", f"{code}C")))
    again = act(api, failed, "resume")
    (tmp_path / "fixed").touch()
    assert (again["status"], act(api, again, "resume")["status"]) == ("FAILED", "FINISHED_SUCCESS")
    assert len(runs_of(tmp_path / "once")) == 1


def test_a_resume_knows_items_by_their_value(api, run, code, tmp_path):
    env = {"F": tmp_path / "ran", "I": "${item}"}
    each = shell("each", '[ $I != bad ] && echo $I >> "$F"', env, for_each=f"${{globals.{code}}}")
    api.put(f"/globals/{code}", json={"value": ["a", "bad", "c"]})
    failed, _ = run(stage(each))
    api.put(f"/globals/{code}", json={"value": ["c", "d", "a", "e"]})
    assert act(api, failed, "resume")["status"] == "FINISHED_SUCCESS"
    assert (tmp_path / "ran").read_text().split() == ["a", "c", "d", "e"]
