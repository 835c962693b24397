import shutil

import pytest

from tests.chaos import checks
from tests.chaos.evidence import Evidence, Execution, Loaded, Mark
from tests.chaos.faults import ONE_OF_EACH_KIND, freeze_a_worker_between_effects
from tests.chaos.run import run

SUCCESS = checks.SUCCESS


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path / "home" / "postgres", ignore_errors=True)


def test_a_short_run_survives_each_fault(folder):
    evidence = run(folder, seed=1, count=100, faults=ONE_OF_EACH_KIND)
    assert checks.objections(evidence) == []
    assert len(evidence.accepted) >= 100
    assert any(each.crashes for each in evidence.executions)
    assert all((evidence.loaded, evidence.marks, evidence.expected_ticks))


def test_without_fencing_a_thawed_worker_is_caught_repeating_an_effect(folder):
    evidence = run(folder, seed=1, count=4, fenced=False, faults=[freeze_a_worker_between_effects])
    assert list(checks.no_effect_without_retry_happens_twice(evidence))


def ended(pipeline, key, status=SUCCESS, **fields):
    return Execution(key, pipeline, key, status, **{"finished_at": 9, **fields})


def marks(*lines):
    return [Mark(*line.split()) for line in lines]


def loads(status, commits, **tables):
    loaded = [Loaded(table, "a", numbers, ["batch"]) for table, numbers in tables.items()]
    return {"executions": [ended("LOAD", "a", status, commits=commits)], "loaded": loaded}


RIVALS = [ended("WRITER", "a", started_at=1), ended("READER", "b", started_at=2)]
TICK = ended("TICK", None, scheduled_for=1)
FLAWS = {
    checks.every_accepted_execution_ends: [
        {"accepted": {"a": "a"}},
        {"executions": [ended("PLAIN", "a", "RUNNING", finished_at=None)]},
    ],
    checks.each_request_child_and_backfill_run_starts_once: [
        {"backfilled": ["a"]},
        {"executions": [ended("PLAIN", "a")] * 2},
        {"executions": [ended("FLOW", "a")]},
    ],
    checks.nothing_fails_but_for_an_interrupted_effect: [
        {"executions": [ended("PLAIN", "a", "FAILED", error="Cannot reach Postgres")]},
        {"executions": [ended("PLAIN", "a", "CANCELLED")]},
    ],
    checks.no_tick_fires_twice_or_is_lost: [
        {"expected_ticks": [1, 2], "executions": [TICK]},
        {"expected_ticks": [1], "executions": [TICK] * 2},
    ],
    checks.no_conflicting_executions_overlap: [{"executions": RIVALS}],
    checks.no_conflicting_scripts_overlap: [
        {"executions": RIVALS, "marks": marks("a enter 1", "b enter 2", "a leave 1")}
    ],
    checks.no_effect_without_retry_happens_twice: [{"marks": marks("a last 1", "a last 2")}],
    checks.a_success_had_all_its_effects: [
        {"executions": [ended("EFFECTS", "a")], "marks": marks("a first 1", "a retried 2")}
    ],
    checks.no_batch_commits_twice_or_in_part: [
        loads(SUCCESS, 0),
        loads(SUCCESS, 1, left=[1, 2, 3]),
        loads(SUCCESS, 1, left=[1, 1, 2, 2, 3, 3], right=[1, 1, 2, 2, 3, 3]),
        loads("CANCELLED", 0, left=[1, 2, 3], right=[1, 2, 3]),
    ],
}


@pytest.mark.parametrize("check", checks.CHECKS)
def test_each_check_objects_to_its_flaws(check):
    for flaw in FLAWS[check]:
        assert list(check(Evidence(**flaw))), flaw
