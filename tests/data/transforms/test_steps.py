import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.data.transforms.steps import ACTIONS
from headrace.model.scalars import resolve
from tests.support.manifests import CHECKOUT
from tests.support.tabular import failure


def lines(table):
    rows = [table.columns, *table.rows]
    return " / ".join(";".join(cell or "" for cell in row) for row in rows)


def text(short):
    return short.replace(" / ", "\n") + "\n"


def where(operator, value=None):
    return {"filter": {"column": "N", "operator": operator, "value": value}}


NUMBERS = "n;x / 10;a / 9;b / ;c / 9,5;d"
GROUPS = "g;k;n / b;x;1,5 / a;x;10 / b;y;9 / a;y;"
DAYS = "d;e / 31/01/2026;2026-03-01"
EXAMPLES = [
    ("a / 1", {"add_column": {"name": "v", "value": resolve("1.10")}}, "a;v / 1;1.10"),
    ("a / 1", {"add_column": {"name": "A", "value": "it's", "overwrite": True}}, "a / it's"),
    ("a;b / 1,5;2", {"add_column": {"name": "c", "sql": "a * b"}}, "a;b;c / 1,5;2;3.0"),
    ("a / 1", {"copy_column": {"from": "A", "to": 'b"c'}}, 'a;b"c / 1;1'),
    ("a;É / 1;2", {"rename": {"A ": "é", "é": "a"}}, "é;a / 1;2"),
    ("a;b;c / 1;2;3", {"select": ["C", "a"]}, "c;a / 3;1"),
    ("a;b;b / 1;2;3", {"remove_columns": ["b", "b_3"]}, "a / 1"),
    (NUMBERS, where(">", 9), "n;x / 10;a / 9,5;d"),
    (NUMBERS, where("<=", "9.5"), "n;x / 9;b / 9,5;d"),
    (NUMBERS, where("!=", 9), "n;x / 10;a / ;c / 9,5;d"),
    (NUMBERS, where("in", [9, 10]), "n;x / 10;a / 9;b"),
    ("n / A1 / 07 / 7.4", where("=", 7), "n / 07"),
    ("n / A1 / 07 / 7.4", where("!=", 7), "n / A1 / 7.4"),
    ("n / Oui / non", where("=", True), "n / Oui"),
    (NUMBERS, where("in", []), "n;x"),
    (NUMBERS, where("not_in", ["9,5", 10]), "n;x / 9;b / ;c"),
    (NUMBERS, where("between", [9.1, 10]), "n;x / 10;a / 9,5;d"),
    (NUMBERS, where("starts_with", 9), "n;x / 9;b / 9,5;d"),
    (NUMBERS, where("matches", r"\d"), "n;x / 9;b"),
    (NUMBERS, where("empty"), "n;x / ;c"),
    ("a / x.x", {"replace": {"columns": "a", "find": ".", "with": "-"}}, "a / x-x"),
    ("a;b / -;a-", {"replace": {"columns": "*", "find": "-", "match": "whole"}}, "a;b / ;a-"),
    (
        "a / W07",
        {"replace": {"columns": "a", "find": r"W(\d+)", "with": r"\1", "match": "regex"}},
        "a / 07",
    ),
    ("a / é x", {"change_case": {"columns": "a", "to": "upper"}}, "a / É X"),
    ("a / éVA saint-JEAN", {"change_case": {"columns": "a", "to": "title"}}, "a / Éva Saint-Jean"),
    ("a;b / \tx\t;1", {"trim": "a"}, "a;b / x;1"),
    ('a / "x\u200by \n\xa0z"', {"clean": "*"}, "a / xy z"),
    (
        "a / x - y-z / w",
        {"split": {"column": "a", "by": "-", "into": ["b", "c"]}},
        "a;b;c / x - y-z;x;y-z / w;w;",
    ),
    (
        "a;b / x+y;1 / ;2",
        {"split": {"column": "a", "by": "+", "into_rows": True}},
        "a;b / x;1 / y;1 / ;2",
    ),
    (
        "a;b / x;y / ;z",
        {"join_text": {"columns": ["a", "b"], "with": "-", "into": "c"}},
        "a;b;c / x;y;x-y / ;z;z",
    ),
    (
        "a / x",
        {"hash": {"columns": "a", "into": "h"}},
        f"a;h / x;{hashlib.sha256(b'x').hexdigest()}",
    ),
    ("a;b / 1.234,50;Oui", {"convert": {"a": "decimal", "b": "boolean"}}, "a;b / 1234.50;true"),
    ("d / 03.04.26", {"parse_date": {"column": "d", "format": "%d.%m.%y"}}, "d / 2026-04-03"),
    (DAYS, {"format_date": {"column": "d", "format": "%G-W%V"}}, "d;e / 2026-W05;2026-03-01"),
    (DAYS, {"shift_date": {"column": "d", "months": 1}}, "d;e / 2026-02-28;2026-03-01"),
    (DAYS, {"shift_date": {"column": "d", "hours": -1}}, "d;e / 2026-01-30 23:00:00;2026-03-01"),
    (DAYS, {"shift_date": {"column": "d", "start_of": "week"}}, "d;e / 2026-01-26;2026-03-01"),
    (DAYS, {"shift_date": {"column": "d", "end_of": "quarter"}}, "d;e / 2026-03-31;2026-03-01"),
    (
        DAYS,
        {"date_diff": {"from": "d", "to": "e", "into": "n"}},
        "d;e;n / 31/01/2026;2026-03-01;29",
    ),
    ("a / x / y", {"row_number": "n"}, "a;n / x;1 / y;2"),
    ("a / x / y / x", {"row_number": {"into": "n", "by": "a"}}, "a;n / x;1 / y;1 / x;2"),
    ("a;b / ;0 / x;1 / ;2 / y;3", {"fill_down": "a"}, "a;b / ;0 / x;1 / x;2 / y;3"),
    ("a;b / y; / x;1 / y;", {"remove_duplicates": {}}, "a;b / y; / x;1"),
    (
        "a;b / y;1 / x;2 / y;3",
        {"remove_duplicates": {"columns": "a", "keep": "last"}},
        "a;b / x;2 / y;3",
    ),
    (NUMBERS, {"sort": "n"}, "n;x / 9;b / 9,5;d / 10;a / ;c"),
    (
        GROUPS,
        {"sort": ["g", {"column": "k", "descending": True}]},
        "g;k;n / a;y; / a;x;10 / b;y;9 / b;x;1,5",
    ),
    (
        GROUPS,
        {"aggregate": {"by": "g", "columns": {"s": {"sum": "n"}, "c": {"count": "*"}}}},
        "g;s;c / b;10.5;2 / a;10.0;2",
    ),
    (
        GROUPS,
        {"aggregate": {"columns": {"m": {"max": "n"}, "l": {"list": "g"}, "z": {"last": "n"}}}},
        "m;l;z / 10.0;b, a, b, a;9",
    ),
    (GROUPS, {"pivot": {"names_from": "k", "values_from": "n"}}, "g;x;y / b;1,5;9 / a;10;"),
    (
        GROUPS,
        {"pivot": {"names_from": "k", "values_from": "n", "by": [], "aggregate": "sum"}},
        "x;y / 11.5;9.0",
    ),
    ("g;x;y / b;1;2 / a;;3", {"unpivot": {"keep": "g"}}, "g;name;value / b;x;1 / b;y;2 / a;y;3"),
    (
        "g;x / a;",
        {"unpivot": {"columns": "x", "keep_empty": True, "values_to": "x"}},
        "g;name;x / a;x;",
    ),
]


@pytest.mark.parametrize(("before", "step", "after"), EXAMPLES, ids=lambda v: str(v)[:30])
def test_a_step_gives_what_it_says(jobs, before, step, after):
    assert lines(jobs.transform(text(before), step)) == after


@pytest.mark.parametrize("step", [(before, step) for before, step, _ in EXAMPLES][::2], ids=str)
def test_a_step_takes_a_table_with_no_rows(jobs, step):
    header = step[0].split(" / ")[0]
    assert jobs.transform(text(header), step[1]).unit.rows <= 1


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (
            {"select": ["casse"]},
            "Step 1 (select): There is no column 'casse'; did you mean 'Cases'",
        ),
        ({"rename": {"id": "cases"}}, "two columns called"),
        ({"add_column": {"name": "ID", "value": 1}}, "`overwrite`"),
        ({"remove_columns": ["id", "cases"]}, "no column"),
        ({"replace": {"columns": "id", "find": "(", "match": "regex"}}, "Step 1 (replace)"),
        ({"format_date": {"column": "cases", "format": "%Y"}}, "row 2, column 'Cases': '1'"),
        ({"convert": {"cases": "integer"}}, "row 3, column 'Cases': 'x'"),
        ({"aggregate": {"columns": {"n": {"sum": "cases"}}}}, "row 3, column 'Cases': 'x'"),
        ({"pivot": {"names_from": "id", "values_from": "cases"}}, "row 2 and a.csv, row 3"),
        ({"parse_json": {"column": "cases", "fields": {"a": "a"}}}, "row 3, column 'Cases': 'x'"),
    ],
    ids=str,
)
def test_a_step_that_cannot_be_done_says_why(jobs, step, words):
    assert words in failure(jobs.transform, "id,Cases\n1,1\n1,x\n", step)


def test_a_window_in_a_step_keeps_the_order_of_the_rows(jobs):
    step = {"add_column": {"name": "rank", "sql": "rank() over (order by n)"}}
    assert jobs.transform("n\n10\n9\n11\n", step).rows == [("10", "2"), ("9", "1"), ("11", "3")]


def test_json_with_no_records_passes_through_any_step(jobs):
    steps = {"rename": {"a": "b"}}, {"union": {"input": "other"}}
    assert jobs.transform(jobs.read("[]", "a.json"), *steps, other="c\n1\n").rows == [("1",)]


def test_steps_are_switched_by_origin_and_condition(jobs):
    switches = [{"origins": "fr"}, {"origins": ["!FR"]}, {"origins": "NO"}, {"when": False}, {}]
    steps = [{"add_column": {"name": f"c{n}"}, **switch} for n, switch in enumerate(switches)]
    assert jobs.transform("a\n1\n", *steps).columns == ["a", "c0", "c4"]


def test_a_cell_is_cited_by_the_users_own_row_and_header_after_any_steps(jobs):
    table = jobs.transform(
        "Title\nPays;03/04/2026;25/04/2026\nFR;1;2\n\nBE;3;x\n",
        {"rename": {"pays": "country"}},
        {"sort": "country"},
        {"unpivot": {"keep": "country", "names_to": "week", "values_to": "cases"}},
        {"filter": "country = 'BE'"},
    )
    assert table.places("country")[0] == "a.csv, row 5, column 'Pays'"
    assert table.places("cases")[1] == "a.csv, row 5, column '25/04/2026'"
    assert table.loaded("week", "date") == ["2026-04-03", "2026-04-25"]


def test_the_conventions_of_read_follow_a_column_through_steps(jobs):
    table = jobs.transform(
        jobs.read("g;n\na;1.234\n", decimal=","),
        {"copy_column": {"from": "n", "to": "m"}},
        {"aggregate": {"by": "m", "columns": {"first": {"first": "n"}}}},
        {"add_column": {"name": "rate", "value": 1.234}},
    )
    loaded = [table.loaded(column, "decimal")[0] for column in table.columns]
    assert loaded == ["1234", "1234", "1.234"]


def test_values_from_json_keep_their_digits(jobs):
    cell = '{"a": {"n": 0.12345678901234567890123}, "t": ["x1", 2], "big": 123456789012345678901}'
    fields = {"n": "a.n", "first": "t[0]", "t": "t", "big": "big"}
    rows = jobs.run("rows", {"columns": ["j"], "rows": [[cell]]})
    table = jobs.transform(rows, {"parse_json": {"column": "j", "fields": fields}})
    digits = "0.12345678901234567890123"
    assert table.rows == [(cell, digits, "x1", '["x1",2]', "123456789012345678901")]


def test_a_json_path_that_no_row_has_is_doubtful(jobs):
    rows = jobs.run("rows", {"columns": ["j"], "rows": [['{"a": null}'], ['{"b": 1}']]})
    step = {"column": "j", "fields": {"a": "a", "b": "b"}}
    assert jobs.transform(rows, {"parse_json": step})["b"] == [None, "1"]
    step["fields"] = {"c": "typo"}
    assert "the path 'typo'" in failure(jobs.transform, rows, {"parse_json": step})


def test_rows_without_a_key_are_not_duplicates_of_each_other(jobs):
    table = jobs.transform("id,n\n,1\n,2\n,2\na,3\na,4\n", {"remove_duplicates": "id"})
    assert table["n"] == ["1", "2", "3"]


def test_a_union_with_a_column_astray_on_each_side_is_doubtful(jobs):
    step = {"union": {"input": "other"}}
    assert "`rename`" in failure(jobs.transform, "id,name\n1,a\n", step, other="id,nm\n2,b\n")


@pytest.mark.parametrize(
    ("impact", "values"),
    [("warning", ["1", "-2", None]), ("clear_value", ["1", None, None]), ("skip_row", ["1", None])],
)
def test_a_failed_check_has_its_impact(jobs, impact, values):
    check = {"column": "n", "operator": ">=", "value": 0, "impact": impact}
    table = jobs.transform("id,N\na,1\nb,-2\nc,\n", {"check": check})
    assert table["N"] == values
    assert "a.csv, row 3, column 'N': '-2'" in jobs.warnings[0]
    assert bool(jobs.sql(table, "from input").unit.dropped) == (impact == "skip_row")


def test_a_check_fails_with_every_offender_counted(jobs):
    check = {"sql": "deaths <= cases", "message": "more deaths than cases"}
    message = failure(jobs.transform, "cases,deaths\n10,9\n" + "9,10\n" * 12, {"check": check})
    assert "12 rows refused (more deaths than cases): a.csv, row 3;" in message
    assert message.endswith("and 2 more.")


def test_order_and_row_numbers_hold_over_many_row_groups(jobs):
    count = 260_000
    table = jobs.transform(
        "n,k\n" + "".join(f"{n},{n % 7 or ''}\n" for n in range(count)),
        {"sort": {"column": "n", "descending": True}},
        {"fill_down": "k"},
        {"lookup": {"input": "keys", "on": "k", "on_missing": "ignore"}},
        {"remove_duplicates": "n"},
        {"row_number": "position"},
        {"filter": f"position + n <> {count} or n = 0"},
        keys="k\n1\n",
    )
    assert (table.rows, table.places()) == ([("0", "1", str(count))], ["a.csv, row 2"])


@settings(max_examples=20)
@given(st.lists(st.lists(st.sampled_from(["1", "007", "x"]), min_size=2, max_size=2), min_size=1))
def test_pivot_undoes_unpivot(jobs, cells):
    rows = [[str(number), *row] for number, row in enumerate(cells)]
    table = jobs.run("rows", {"columns": ["id", "b", "a"], "rows": rows})
    steps = {"unpivot": {"keep": "id"}}, {"pivot": {"names_from": "name", "values_from": "value"}}
    assert lines(jobs.transform(table, *steps)) == lines(table)


def test_every_step_is_in_the_manual():
    manual = (CHECKOUT / "docs/transforms.md").read_text()
    assert [name for name in ACTIONS if f"`{name}`" not in manual] == []


def test_rows_that_come_from_no_file_are_cited_by_their_job(jobs):
    rows = jobs.run("rows", {"rows": [{"a": 1}]})
    assert rows.places() == ["job 'step', row 1"]
    counted = jobs.transform(rows, {"aggregate": {"columns": {"n": {"count": "*"}}}})
    assert counted.places() == ["the result of job 'step', row 1"]
