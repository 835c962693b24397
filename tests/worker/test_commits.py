import json

import pytest

from tests.support.definitions import gated, job, shell, stage, staged, statuses, waits


@pytest.fixture
def table(api, code):
    columns = [{"name": "n", "type": "integer"}]
    api.apply(json.dumps({"kind": "table", "code": code, "columns": columns}))
    return code


def appends(table, name, *numbers, **settings):
    rows = job(f"{name}_rows", "rows", {"columns": ["n"], "rows": [[n] for n in numbers]})
    return rows, job(name, "load", {"table": table, "strategy": "append"}, **settings)


def stored(api, table):
    return sorted(row["n"] for row in api.rows(table))


def test_loads_of_several_stages_commit_as_one_batch_that_later_stages_see(run, table):
    execution, jobs = run(
        stage(*appends(table, "a", 1)),
        stage(*appends(table, "b", 2)),
        stage(job("after", "read_table", {"table": table})),
    )
    assert [batch["tables"][table]["new"] for batch in execution["batches"]] == [2]
    assert jobs["after"]["metrics"]["rows_out"] == 2


def test_a_failure_before_the_commit_leaves_the_table_as_it_was(api, run, table):
    execution, _ = run(
        stage(*appends(table, "a", 1)), stage(*appends(table, "b", 2), job("bad", "fail"))
    )
    assert (execution["status"], stored(api, table)) == ("FAILED", [])


def test_a_load_that_did_not_succeed_fails_the_execution_even_under_continue(api, run, table):
    execution, _ = run(
        stage(job("bad", "fail"), *appends(table, "a", 1, needs=["bad"]), on_failure="continue"),
        stage(*appends(table, "b", 2)),
    )
    assert (execution["status"], stored(api, table)) == ("FAILED", [])
    assert "Nothing was committed" in execution["error"]


def test_a_load_that_is_switched_off_holds_nothing_back(api, run, table):
    execution, _ = run(
        stage(*appends(table, "a", 1), on_success="stop"),
        stage(*appends(table, "b", 2, when=False)),
    )
    assert (execution["status"], stored(api, table)) == ("FINISHED_SUCCESS", [1])


@pytest.mark.parametrize("rule", ["stop", {"goto": "s2"}])
def test_a_batch_does_not_commit_without_a_load_that_was_passed_over(api, run, table, rule):
    later = [stage(*appends(table, name, 2)) for name in "bc"]
    execution, _ = run(stage(*appends(table, "a", 1), on_success=rule), *later)
    assert (execution["status"], stored(api, table)) == ("FAILED", [])
    assert "passed over" in execution["error"]
    execution, _ = run(stage(job("first"), on_success=rule), *later)
    assert execution["status"] == "FINISHED_SUCCESS"


def test_a_for_each_without_items_loads_nothing_and_fails_nothing(api, run, table):
    rows, load = appends(table, "b", 2)
    between = job("between", "sql", {"query": "FROM input"})
    execution, _ = run(stage(*appends(table, "a", 1), rows | {"for_each": []}, between, load))
    assert (execution["status"], stored(api, table)) == ("FINISHED_SUCCESS", [1])


def test_going_on_after_a_pause_commits_nothing_twice_and_keeps_the_result(api, run, table):
    pause = stage(waits("long", "1500ms"), always=True)
    off = stage(*appends(table, "b", 2, when="${false}"))
    execution, _ = run(stage(*appends(table, "a", 1)), off, pause)
    assert (execution["attempt"], len(execution["batches"]), stored(api, table)) == (2, 1, [1])
    execution, _ = run(
        stage(job("first"), on_success="stop"), stage(*appends(table, "c", 3)), pause
    )
    assert (execution["attempt"], execution["status"]) == (2, "FINISHED_SUCCESS")


def test_a_failed_commit_is_its_stages_failure(api, run, table):
    execution, jobs = run(
        stage(*appends(table, "a", "x"), on_failure={"goto": "s2"}),
        stage(job("passed")),
        stage(job("handler")),
    )
    assert [statuses(jobs)[name] for name in ("passed", "handler")] == ["SKIPPED", "SUCCEEDED"]
    assert (execution["status"], stored(api, table)) == ("FAILED", [])


def test_a_resume_commits_what_was_left_and_nothing_twice(api, run, table, tmp_path):
    check = job("check", "shell", {"script": f"test -e {tmp_path}/fixed"})
    failed, _ = run(
        stage(*appends(table, "a", 1), commit=True), stage(*appends(table, "b", 2), check)
    )
    assert (failed["status"], stored(api, table)) == ("FAILED", [1])
    (tmp_path / "fixed").touch()
    resumed = api.post(f"/executions/{failed['id']}/resume", params={"wait": 60}).json()
    assert (resumed["status"], stored(api, table)) == ("FINISHED_SUCCESS", [1, 2])


def resume(api, execution):
    return api.post(f"/executions/{execution['id']}/resume", params={"wait": 60})


def test_a_resume_spares_a_committed_load_whatever_it_depended_on(api, run, table):
    load = appends(table, "a", 1, when="${jobs.bad.status != 'CANCELLED'}")
    execution, _ = run(stage(job("bad", "fail"), on_failure="continue"), stage(*load))
    for _ in range(2):
        execution = resume(api, execution).json()
        assert (execution["status"], stored(api, table)) == ("FINISHED_WARNING", [1])


def test_resuming_one_execution_twice_commits_once(api, run, table, tmp_path):
    failed, _ = run(stage(*appends(table, "a", 1), shell("check", f"test -e {tmp_path}/fixed")))
    (tmp_path / "fixed").touch()
    assert [resume(api, failed).status_code for _ in range(2)] == [201, 409]
    assert stored(api, table) == [1]


def test_later_stages_do_not_run_as_if_a_discarded_batch_had_committed(run, table):
    _, jobs = run(
        stage(job("bad", "fail"), on_failure="continue"),
        stage(*appends(table, "a", 1, needs=["bad"])),
        stage(job("announce")),
    )
    assert jobs["announce"]["status"] == "SKIPPED"


def test_a_clean_timeout_does_not_hide_a_failed_commit(run, table):
    jobs = (*appends(table, "a", "x"), waits("long", "1h"))
    execution, _ = run(stage(*jobs), timeout="3s", timeout_type="duration")
    assert (execution["status"], "'x'" in execution["error"]) == ("FAILED", True)


def test_a_commit_that_the_staging_store_fails_stays_failed(server, api, code, table, tmp_path):
    mend = shell(
        "mend",
        'rm "$FOLDER/$ID"',
        {"FOLDER": server.home / "staging" / "batches", "ID": "${run.id}"},
    )
    first = stage(*appends(table, "a", 1), gated("hold", tmp_path / "go"))
    api.apply(staged(code, first, stage(mend, waits("pause", "1500ms"), always=True)))
    execution = api.start(code)
    (server.home / "staging" / "batches").mkdir(parents=True, exist_ok=True)
    (server.home / "staging" / "batches" / execution["id"]).touch()
    (tmp_path / "go").touch()
    assert (api.wait(execution)["status"], stored(api, table)) == ("FAILED", [])
