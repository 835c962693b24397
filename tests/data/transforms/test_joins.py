import pytest

from tests.support.tabular import failure

HERE = "Code,n\nb,1\nz,2\na,3\n,4\n"
THERE = "id,name\na,Ann\nb,Bob\nc,Cy\n"


def matching(action, **details):
    return {action: {"input": "other", "on": {"code": "id"}, **details}}


@pytest.mark.parametrize(
    ("kind", "codes", "names"),
    [
        ("left", ["b", "z", "a", None], ["Bob", None, "Ann", None]),
        ("inner", ["b", "a"], ["Bob", "Ann"]),
        ("full", ["b", "z", "a", None, "c"], ["Bob", None, "Ann", None, "Cy"]),
    ],
)
def test_a_join_keeps_the_order_of_the_rows(jobs, kind, codes, names):
    table = jobs.transform(HERE, matching("join", type=kind), other=jobs.read(THERE, "b.csv"))
    assert (table["Code"], table["name"]) == (codes, names)
    assert (table.places()[-1] == "b.csv, row 4") == (kind == "full")


def test_an_anti_join_keeps_what_has_no_match(jobs):
    table = jobs.transform(HERE, matching("join", type="anti"), other=THERE)
    assert table.rows == [("z", "2"), (None, "4")]


def test_a_lookup_reports_what_is_missing(jobs):
    message = failure(jobs.transform, HERE, matching("lookup"), other=THERE)
    assert "1 row refused" in message
    assert "a.csv, row 3, column 'Code': 'z'" in message
    step = matching("lookup", columns={"who": "name"}, on_missing="skip_row")
    table = jobs.transform(HERE, step, other=THERE)
    assert table["who"] == ["Bob", "Ann", None]
    assert "'z'" in table.unit.dropped[0]


def test_a_lookup_never_multiplies_rows(jobs):
    step = matching("lookup", columns="name", on_missing="warning", ignore_case=True)
    assert jobs.transform(HERE, step, other=THERE + "A,Ann\n").unit.rows == 4
    message = failure(jobs.transform, HERE, step, other=THERE + "A,Al\n")
    assert "a.csv, row 2 and a.csv, row 5" in message


def test_keys_are_compared_by_the_type_of_a_stored_table(jobs):
    jobs.tables["RATES"] = jobs.sql("a\n1\n", "select 7 id, date '2026-01-25' as day, 1.234 rate")
    step = {"lookup": {"table": "rates", "on": ["id", "day"], "columns": ["rate"]}}
    table = jobs.transform(jobs.read("id;day\n07;25/01/2026\n", decimal=","), step)
    assert table.rows == [("07", "25/01/2026", "1.234")]
    assert table.loaded("rate", "decimal") == ["1.234"]


def test_a_union_is_by_name_and_keeps_each_rows_place(jobs):
    other = jobs.read("X,CODE\n1,q\n", "b.csv")
    table = jobs.transform(HERE, {"union": {"input": "other"}}, other=other)
    assert (table.columns, table.rows[-1]) == (["Code", "n", "X"], ("q", None, "1"))
    assert table.places("Code")[-1] == "b.csv, row 2, column 'CODE'"
    assert "did you mean 'other'" in failure(
        jobs.transform, HERE, {"union": {"input": "othre"}}, other=other
    )


def test_the_most_particular_rule_maps_a_value(jobs):
    rules = "from;to\n*;rest\nA*;a\nAB?;ab\n..9;low\n10..19, 30..;high\nx, y;listed\nx;exact\n15;\n"
    values = ["x", "Y", "9", "19", "15", "31", "20", "ABC", "AB"]
    step = {"map_values": {"column": "v", "input": "rules", "into": "w", "ignore_case": True}}
    table = jobs.transform("v\n" + "\n".join(values), step, rules=rules)
    assert table["w"] == ["exact", "listed", "low", "high", None, "high", "rest", "ab", "a"]


@pytest.mark.parametrize(
    ("on_missing", "values"),
    [
        ("ignore", ["m", "?"]),
        ("warning", ["m", "?"]),
        ("clear_value", ["m", None]),
        ("skip_row", ["m"]),
    ],
)
def test_a_value_that_no_rule_maps_is_not_passed_over(jobs, on_missing, values):
    step = {"column": "v", "values": {"M": "m"}}
    assert "row 3, column 'v': '?'" in failure(jobs.transform, "v\nM\n?\n", {"map_values": step})
    table = jobs.transform("v\nM\n?\n", {"map_values": {**step, "on_missing": on_missing}})
    assert table["v"] == values
    assert bool(jobs.warnings) == (on_missing != "ignore")


def test_rules_that_contradict_each_other_are_refused(jobs):
    step = {"map_values": {"column": "v", "input": "rules"}}
    assert "both" in failure(jobs.transform, "v\na\n", step, rules="from,to\na,1\na,2\n")
