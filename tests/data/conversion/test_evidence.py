import pytest

from tests.support.tabular import failure

COMMAS = "id;k;v\na;p;1,125\nb;q;0,5\n"
ONLY_A = {"filter": "id = 'a'"}


@pytest.mark.parametrize(
    "step",
    [
        ONLY_A,
        {"check": {"column": "id", "value": "a", "impact": "skip_row"}},
        {"lookup": {"input": "other", "on": "id", "on_missing": "skip_row"}},
        {"join": {"input": "other", "on": "id", "type": "inner"}},
        {"aggregate": {"columns": {"v": {"first": "v"}}}},
        {"add_column": {"name": "v", "sql": "if(id = 'a', v, null)", "overwrite": True}},
    ],
    ids=str,
)
def test_a_row_that_a_step_drops_still_settles_the_decimal_mark(jobs, step):
    inputs = {"other": "id\na\n"} if "other" in str(step) else {}
    table = jobs.transform(COMMAS, step, **inputs)
    assert table.loaded("v", "decimal")[0] == "1.125"
    assert table.loaded("v", "integer")[0] is None


def test_the_mark_holds_through_a_pivot_a_lookup_a_query_and_later_jobs(jobs):
    pivoted = jobs.transform(COMMAS, {"pivot": {"names_from": "k", "values_from": "v"}})
    assert pivoted.loaded("p", "decimal") == ["1.125", None]
    lookup = {"lookup": {"input": "other", "on": "id", "columns": "v"}}
    assert jobs.transform("id\na\n", lookup, other=COMMAS).loaded("v", "decimal") == ["1.125"]
    queried = jobs.sql(COMMAS, "select v from input where id = 'a'")
    assert jobs.transform(queried, {"convert": {"v": "decimal"}})["v"] == ["1.125"]


@pytest.mark.parametrize("order", [1, -1])
def test_the_mark_holds_whether_a_unit_is_stripped_before_or_after(jobs, order):
    steps = [ONLY_A, {"replace": {"columns": "v", "find": " kg"}}][::order]
    table = jobs.transform("id;v\na;1,125 kg\nb;0,5 kg\n", *steps)
    assert table.loaded("v", "decimal") == ["1.125"]


def test_a_step_that_rewrites_the_mark_is_believed(jobs):
    swap = {"replace": {"columns": "v", "find": r",(\d)", "with": r".\1", "match": "regex"}}
    assert jobs.transform(COMMAS, swap, ONLY_A).loaded("v", "decimal") == ["1.125"]


def test_the_order_of_dates_is_that_of_the_whole_column(jobs):
    text = "id,d\na,03/04/2026\nb,25/04/2026\n"
    assert jobs.transform(text, ONLY_A).loaded("d", "date") == ["2026-04-03"]
    mixed = jobs.transform(text + "c,04/26/2026\n", {"filter": "id <> 'b'"})
    assert "written both ways" in failure(mixed.loaded, "d", "date")


def test_columns_that_become_one_settle_each_other(jobs):
    table = jobs.transform("k;a;b\nx;1,5;1.250\n", {"unpivot": {"keep": "k"}})
    assert table.loaded("value", "decimal") == ["1.5", "1250"]


def test_one_slip_does_not_make_thousands_into_units(jobs):
    assert "decimal:" in failure(jobs.read("k;v\na;1,234\nb;2,000\nc;1,5\n").loaded, "v", "integer")


def test_a_number_that_a_spreadsheet_cut_is_no_integer(jobs):
    table = jobs.read("v\n1.23457E+15\n1.2E+3\n1.234567890123E+12\n")
    assert table.loaded("v", "integer") == [None, "1200", "1234567890123"]


@pytest.mark.parametrize("cell", ["Wednesday, March 25, 2026", "mercredi 25 mars 2026"])
def test_a_date_may_start_with_its_weekday(jobs, cell):
    assert jobs.read(f"k;d\na;{cell}\n").loaded("d", "date") == ["2026-03-25"]
