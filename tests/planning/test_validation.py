import pytest

from headrace.definition.pipeline import Origin
from headrace.model.tables import Table
from headrace.pipelines.checking import check_source
from headrace.planning.validation import Setting
from headrace.settings import Settings

TABLE = Table.model_validate(
    {"code": "CASES", "columns": [{"name": "a", "type": "text", "key": True}]}
)
ROWS = "type: rows, with: {columns: [a], rows: [[1]]}"
SQL = "type: sql, with: {query: FROM input}"
LOAD = "type: load, with: {table: CASES}"


def findings(source, origins=({"code": "FR"}, {"code": "NO"}), is_flow=False):
    setting = Setting([Origin(**each) for each in origins], is_flow, {"CASES": TABLE}, Settings())
    return check_source(source, setting).findings


def stage(*jobs, parallel=False):
    head = f"stages:\n- name: s\n  parallel: {str(parallel).lower()}\n  jobs:\n"
    return head + "".join(f"  - {{{job}}}\n" for job in jobs)


def test_every_error_is_listed_with_its_line():
    source = """\
variables:
  country: {type: txt}
  size: {type: integer, default: many}
max_parallel_jobs: 26
stages:
  - name: first
    paralel: true
    on_failure: {goto: cleanup}
    jobs:
      - {name: a, type: lgo}
      - {name: b, type: log, with: {mesage: hi}}
      - {name: b, type: set}
      - {name: c, type: log, with: {message: "${vars.contry}"}, origins: [FRA]}
      - {type: wait, with: {duration: 5}}
      - just text
  - name: clean_up
    on_success: contnue
    jobs:
      - {name: d, type: set, needs: [cc], timeout: soon}
"""
    expected = [
        (2, "did you mean 'text'"),
        (3, "not a whole number"),
        (4, "less than or equal to 25"),
        (7, "did you mean 'parallel'"),
        (8, "did you mean 'clean_up'"),
        (10, "did you mean 'log'"),
        (11, "'message' is required"),
        (11, "did you mean 'message'"),
        (12, "another job is named 'b'"),
        (13, "did you mean 'FR'"),
        (13, "did you mean 'country'"),
        (14, "'name' is required"),
        (14, "not a duration"),
        (15, "should be a mapping"),
        (17, "did you mean 'continue'"),
        (19, "not a duration"),
        (19, "did you mean 'c'"),
    ]
    errors = findings(source).errors
    assert [error.line for error in errors] == [line for line, _ in expected]
    for error, (_, words) in zip(errors, expected, strict=True):
        assert words in error.message


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("", "one YAML document"),
        ("kind: pipeline\ncode: ABC", "this is a manifest"),
        ("[1]", "should be a mapping"),
        ("stages: []", "at least 1"),
        (stage(f"name: a, {SQL}"), "nothing feeds the input 'input' of 'a'"),
        (stage(f"name: r, {ROWS}, origins: [FR]", f"name: a, {SQL}"), "for the origin NO"),
        (stage(f"name: r, {ROWS}", f"name: a, {SQL}", parallel=True), "an earlier stage"),
        (stage("name: r, type: set", f"name: a, {SQL}, inputs: {{x: r}}"), "gives no data"),
        (stage(f"name: r, {ROWS}", "name: a, type: read, inputs: {input: r}"), "takes files"),
        (stage(f"name: r, {ROWS}", f"name: a, {SQL}, inputs: {{x: r.out}}"), "no output 'out'"),
        (stage(f"name: r, {ROWS}", f"name: a, {LOAD}, inputs: {{inptu: r}}"), "no input 'inptu'"),
        (stage("name: a, type: set, needs: b", "name: b, type: set"), "runs after it"),
        (stage("name: a, type: set, needs: a"), "itself"),
        (
            stage("name: a, type: set, needs: b", "name: b, type: set, needs: a", parallel=True),
            "cycle: a -> b -> a",
        ),
        (stage("name: a, type: set, when: vars.x > 1"), "inside ${...}"),
        (stage("name: a, type: set, when: '${run.id} == 1'"), "inside ${...}"),
        (stage("name: a, type: set, for_each: 3"), "should be a list"),
        (stage("name: a, type: log, with: {message: '${item}'}"), "has `for_each`"),
        (stage("name: a, type: log, with: {message: '${var.x}'}"), "did you mean 'vars'"),
        (stage("name: a, type: log, with: {message: '${run.orign}'}"), "did you mean 'origin'"),
        (
            stage(
                "name: a, type: set, with: {values: {total: 1}}",
                "name: b, type: log, with: {message: '${jobs.a.values.totl}'}",
            ),
            "did you mean 'total'",
        ),
        (
            stage(
                f"name: r, {ROWS}",
                f"name: l, {LOAD}",
                "name: t, type: read_table, with: {table: cases}",
            ),
            "before they are committed",
        ),
        ("stages:\n- {name: a, jobs: []}\n- {name: b, jobs: [], on_success: {goto: a}}", "later"),
        (stage(*(f"name: j{n}, type: set" for n in range(1001))), "HEADRACE_MAX_JOBS"),
    ],
    ids=lambda value: value[:40],
)
def test_one_fault_gives_one_error(source, words):
    (error,) = findings(source).errors
    assert words in error.message


def test_a_flow_has_no_load():
    (error,) = findings(stage(f"name: r, {ROWS}", f"name: l, {LOAD}"), is_flow=True).errors
    assert "a flow has no load jobs" in error.message


def test_an_origin_must_fit_the_variables():
    source = "variables: {year: {type: integer}}\n" + stage("name: a, type: set")
    found = findings(source, origins=[{"code": "FR", "variables": {"year": "x", "yaer": 1}}])
    assert not found.errors
    assert {error.place for error in found.origin_errors} == {
        "origins[0].variables.year",
        "origins[0].variables.yaer",
    }


def test_an_expression_may_stand_for_any_parameter_and_code_is_only_warned_of():
    found = findings(
        stage(
            "name: a, type: wait, with: {duration: '${globals.pause}'}",
            "name: b, type: shell, with: {script: 'echo ${HOME} ${vars.x}'}",
        )
    )
    assert not found.errors
    assert [warning.line for warning in found.warnings] == [6]
