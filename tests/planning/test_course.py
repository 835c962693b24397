from hypothesis import given, settings

from headrace.definition.schema import Stage
from headrace.planning.course import Course
from tests.support.rules import expected_course, ruled_stages


def follow(written, fails):
    stages = [Stage(**stage, jobs=[]) for stage in written]
    course, ran = Course(), []
    for at, stage in enumerate(stages):
        if course.reaches(stages, at):
            ran.append(stage.name)
            course = course.after(stages, at, failed=fails[at])
    return ran, course.result


@settings(max_examples=400)
@given(ruled_stages())
def test_the_course_follows_the_rules(case):
    assert follow(*case) == expected_course(*case)


@given(ruled_stages())
def test_no_rule_passes_over_clean_up(case):
    ran, _ = follow(*case)
    assert {stage["name"] for stage in case[0] if stage["always"]} <= set(ran)


@given(ruled_stages())
def test_only_a_run_without_failures_is_a_success(case):
    ran, result = follow(*case)
    any_failed = any(case[1][int(name[1:])] for name in ran)
    assert (result == "FINISHED_SUCCESS") == (not any_failed)
