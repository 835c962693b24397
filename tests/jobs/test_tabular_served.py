"""`rows`, `read`, `transform` and `sql` on the real server."""

import re

import pytest
from ruamel.yaml import YAML

from headrace.data.transforms.steps import ACTIONS
from headrace.jobs.catalogue import catalogue
from headrace.model.fields import parse
from tests.support.manifests import CHECKOUT, one_stage


def table(code, *columns):
    return f"kind: table\ncode: {code}\ncolumns: [{', '.join(columns)}]\n---\n"


def weekly(code, impact, load=""):
    steps = [
        "{rename: {centre: site}}",
        "{unpivot: {keep: site, names_to: week, values_to: cases}}",
        f"{{lookup: {{table: {code}_S, on: {{site: id}}, on_missing: {impact}}}}}",
        '{add_column: {name: version, value: 1.10}, origins: ["!OTHER"]}',
        "{filter: \"cases <> 'none' and '${x}' <> $least\"}",
    ]
    tidy = f"params: {{least: a}}, steps: [{', '.join(steps)}]"
    columns = "{name: site, type: integer, key: true}", "{name: week, type: date, key: true}"
    return table(
        code, *columns, "{name: cases, type: integer}", "{name: version, type: text}"
    ) + one_stage(
        code,
        '{name: file, type: read, with: {file: "${files.report}"}}',
        f"{{name: tidy, type: transform, with: {{{tidy}}}}}",
        f"{{name: store, type: load, with: {{table: {code}{load}}}}}",
        settings="origins: [{code: MAIN}, {code: OTHER}]",
        definition="files: {report: {required: true}}",
    )


@pytest.fixture
def sites(api, code):
    api.apply(
        table(f"{code}_S", "{name: id, type: integer, key: true}")
        + one_stage(
            f"{code}_S",
            "{name: ids, type: rows, with: {columns: [n], rows: [[9], {N: 10}, [007]]}}",
            '{name: few, type: sql, with: {query: "select n as id from input where n < $most", '
            "params: {most: 10}}}",
            f"{{name: store, type: load, with: {{table: {code}_S}}}}",
        )
    )
    execution = api.run(f"{code}_S")
    assert api.jobs(execution)["few"]["values"] == {"rows": 2}, execution


def send(api, code, text):
    return api.run(code, origin="MAIN", files={"report": api.upload("weeks.csv", text.encode())})


def test_a_wide_file_is_reshaped_checked_and_loaded(api, code, sites):
    api.apply(weekly(code, "fail"))
    text = "Cas\n\nCentre;03/04/2026;25/04/2026\n07;1;none\n9;3;4\n"
    assert send(api, code, text)["status"] == "FINISHED_SUCCESS"
    assert [(row["site"], row["week"], row["cases"], row["version"]) for row in api.rows(code)] == [
        (7, "2026-04-03", 1, "1.10"),
        (9, "2026-04-03", 3, "1.10"),
        (9, "2026-04-25", 4, "1.10"),
    ]
    error = send(api, code, text.replace(";4", ";4x"))["error"]
    assert "weeks.csv, row 5, column '25/04/2026'" in error
    assert (
        "weeks.csv, row 5, column 'Centre': '10'"
        in send(api, code, text.replace("9;", "10;"))["error"]
    )


def test_rows_that_a_step_skipped_are_not_deleted_as_missing(api, code, sites):
    api.apply(weekly(code, "skip_row", ", delete_missing: true"))
    assert send(api, code, "centre,2026-04-03\n7,1\n9,2\n")["status"] == "FINISHED_SUCCESS"
    assert send(api, code, "centre,2026-04-03\n7,1\n99,2\n")["status"] == "FAILED"
    assert len(api.rows(code)) == 2


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ("rows, with: {columns: [a, b], rows: [[1]]}", "1 values for 2 columns"),
        ("rows, with: {columns: [a, A], rows: []}", "repeated"),
        ("read, with: {file: /data/report.csv}", "files.NAME"),
        ("read, with: {file: null, encoding: ansi9}", "not a known encoding"),
        ("transform, with: {steps: [{renam: {a: b}}]}", "did you mean 'rename'"),
        ("transform, with: {steps: [{trim: a, clean: a}]}", "steps of their own"),
        ("transform, with: {steps: [{trim: a, origins: [NOWHERE]}]}", "unknown origin"),
        ("transform, with: {steps: [{lookup: {table: NO_SUCH, on: a}}]}", "unknown table"),
        ("transform, with: {steps: [{filter: {column: a}}]}", "`value` is missing"),
    ],
)
def test_a_mistake_is_found_before_anything_runs(api, code, job, words):
    first = "{name: first, type: rows, with: {rows: [{a: 1}]}}"
    response = api.post("/apply", content=one_stage(code, first, f"{{name: job, type: {job}}}"))
    assert words in " ".join(error["message"] for error in response.json()["errors"])


def test_expressions_may_stand_for_any_part_of_a_step(api, code):
    api.apply(
        one_stage(
            code,
            "{name: first, type: rows, with: {rows: \"${[{'a': 9}, {'a': 10}, {'a': 11}]}\"}}",
            """{name: some, type: transform, with: {steps: [
                {filter: {column: "${'a'}", operator: "${'>'}", value: "${vars.least}"}},
                {filter: {column: a, operator: in, value: "${[9, 10]}"}, when: "${vars.least > 1}"},
                {filter: "false", when: "${vars.least > 9}"}]}}""",
            definition="variables: {least: {type: integer, default: 9}}",
        )
    )
    assert api.jobs(api.run(code))["some"]["values"] == {"rows": 1}


def test_the_manuals_examples_of_steps_are_valid():
    manual = (CHECKOUT / "docs/transforms.md").read_text().split("## Steps")[1].split("\n## ")[0]
    examples = re.findall(r"^\| `(\w+)`[^|]*\| `(.*?)` \|", manual, re.MULTILINE)
    steps = [YAML(typ="safe", pure=True).load(f"{name}: {example}") for name, example in examples]
    assert len(parse(catalogue()["transform"].params, {"steps": steps}).steps) == len(ACTIONS) - 1
