"""Tables and batches through the three services, and through the command."""

import csv
import io
import json
from datetime import datetime
from decimal import Decimal
from types import SimpleNamespace
from uuid import uuid4

import duckdb
import openpyxl
import pytest

from tests.support.api import body_of
from tests.support.manifests import one_stage

TABLE = """
kind: table
code: CODE
columns:
  - {name: id, type: integer, key: true}
  - {name: Año fiscal, type: text, allowed: [NO, "007", FR]}
  - {name: cost, type: decimal}
  - {name: day, type: date}
  - {name: at, type: timestamp}
  - {name: format, type: boolean}
  - {name: "note: 50%", type: text}
---
"""
HEAD = "id,Año fiscal,cost,day,at,format,note: 50%\n"
FIRST = HEAD + (
    "1,007,1234.50,2026-03-04,2026-03-04 10:00,yes,=1+1\n"
    "2,NO,-2,1850-01-01,,no,<r>x</r>\n"
    "3,,,,,,gone\n"
    "9007199254740993,NO,0.1234567890123456789,,,,\n"
)
SECOND = FIRST.replace("-2,", "5,").replace("3,,,,,,gone", "4,,,,,,-7")
BIG = 9007199254740993


def manifest(code, options="strategy: replace"):
    read = '{name: read, type: read, with: {file: "${files.data}"}}'
    load = f"{{name: load, type: load, with: {{table: {code}, {options}}}}}"
    return TABLE.replace("CODE", code) + one_stage(code, read, load, definition="files: {data: {}}")


def load(api, code, content):
    return api.run(code, files={"data": api.upload("data.csv", content.encode())})


@pytest.fixture(scope="module")
def loaded(api):
    code = f"T{uuid4().hex[:12].upper()}"
    api.apply(manifest(code))
    runs = [load(api, code, content) for content in (FIRST, SECOND, HEAD + "x,SE,,,,,\n")]
    assert [run["status"] for run in runs] == ["FINISHED_SUCCESS"] * 2 + ["FAILED"], runs
    first, second, failed = (run["batches"][0]["id"] for run in runs)
    return SimpleNamespace(code=code, runs=runs, first=first, second=second, failed=failed)


def test_rows_are_typed_and_carry_their_batch_and_origin(api, loaded):
    rows = api.rows(loaded.code.lower())

    assert rows[0] == {
        "id": 1,
        "Año fiscal": "007",
        "cost": "1234.50",
        "day": "2026-03-04",
        "at": "2026-03-04T10:00:00Z",
        "format": True,
        "note: 50%": "=1+1",
        "_batch_id": loaded.first,
        "_origin": loaded.code,
    }
    assert [row["id"] for row in rows] == [1, 2, 4, BIG]
    assert body_of(api.get(f"/tables/{loaded.code}"))["rows"] == 4
    assert loaded.code in [table["code"] for table in api.items("/tables", limit=2)]


@pytest.mark.parametrize(
    ("params", "ids"),
    [
        ({"año fiscal": ["NO", "FR"]}, [2, BIG]),
        ({"Año fiscal[ne]": "NO"}, [1, 4]),
        ({"cost[gt]": "1", "cost[lte]": "1234.5"}, [1, 2]),
        ({"day[null]": "true"}, [4, BIG]),
        ({"format[eq]": "false"}, [2]),
        ({"at": "2026-03-04T12:00+02:00"}, [1]),
        ({"note: 50%[contains]": "<R"}, [2]),
        ({"note: 50%[contains]": "%"}, []),
        ({"note: 50%": "' OR true --"}, []),
        ({"sort": "-cost"}, [1, 2, BIG, 4]),
        ({"sort": "Año fiscal,-id"}, [1, BIG, 2, 4]),
        ({"sort": ["format", "-at"]}, [2, 1, 4, BIG]),
    ],
)
def test_filters_and_sorting_hold_across_pages_and_in_exports(api, loaded, params, ids):
    assert [row["id"] for row in api.rows(loaded.code, limit=1, **params)] == ids
    text = api.get(f"/tables/{loaded.code}/rows", params={**params, "format": "csv"}).text
    assert [int(row["id"]) for row in csv.DictReader(io.StringIO(text))] == ids


@pytest.mark.parametrize(
    "query",
    [
        *("cots=1", "id=x", "id[like]=1", "sort=nope", "sort=", "_batch_id=1", "format=pdf"),
        *(
            "cursor=x",
            "cursor=WyJ4Il0",
            "cursor=W10",
            "note: 50%25=%00",
            "as_of=x",
            "day=2026-02-30",
        ),
    ],
)
def test_a_bad_query_is_refused(api, loaded, query):
    assert api.get(f"/tables/{loaded.code}/rows?{query}").status_code in (404, 422)


def test_history_and_a_table_as_of_a_batch(api, loaded):
    versions = api.items(f"/tables/{loaded.code}/history", id=[2, 3], limit=1)

    assert [(v["cost"], v["_batch_id"], v["_ended_by"]) for v in versions] == [
        ("-2", loaded.first, loaded.second),
        ("5", loaded.second, None),
        (None, loaded.first, loaded.second),
    ]
    assert [row["id"] for row in api.rows(loaded.code, as_of=loaded.first)] == [1, 2, 3, BIG]
    assert [row["id"] for row in api.rows(loaded.code, _batch_id=loaded.second)] == [2, 4]
    assert api.get(f"/tables/{loaded.code}/rows?as_of={loaded.failed}").status_code == 409


def test_a_batch_shows_its_rows_with_old_and_new_values(api, loaded):
    batch = body_of(api.get(f"/batches/{loaded.second}"))
    rows = api.items(f"/batches/{loaded.second}/rows", limit=1)

    counts = {"new": 1, "updated": 1, "unchanged": 2, "deleted": 1}
    assert batch["tables"] == {loaded.code: {**counts, "invalid": 0, "outside_scope": 0}}
    assert [(row["change"], row["row"]) for row in rows] == [
        ("updated", 3),
        ("new", 4),
        ("deleted", None),
    ]
    assert (rows[0]["old"]["cost"], rows[0]["new"]["cost"]) == ("-2", "5")
    assert (rows[1]["old"], rows[2]["new"], rows[2]["old"]["note: 50%"]) == (None, None, "gone")
    assert api.items(f"/batches/{loaded.second}/rows", change="new") == rows[1:2]


def test_batches_are_listed_by_table_pipeline_and_status(api, loaded):
    def ids(**filters):
        return [batch["id"] for batch in api.items("/batches", limit=2, **filters)]

    assert ids(table=loaded.code.lower()) == [loaded.failed, loaded.second, loaded.first]
    assert ids(pipeline=loaded.code, status="failed") == [loaded.failed]
    assert ids(origin=loaded.code, execution=loaded.runs[0]["id"]) == [loaded.first]
    assert {api.get(f"/batches/{id}").status_code for id in ("x", uuid4())} == {404}


def test_all_problems_come_back_as_a_report(api, loaded):
    problems = api.items(f"/batches/{loaded.failed}/problems", limit=1)
    report = api.get(f"/batches/{loaded.failed}/problems?format=csv")

    assert "data.csv, row 2, column 'id': 'x'" in loaded.runs[2]["error"]
    assert [(p["row"], p["column"], p["value"]) for p in problems] == [
        (2, "id", "x"),
        (2, "Año fiscal", "SE"),
    ]
    assert [row["value"] for row in csv.DictReader(io.StringIO(report.text))] == ["x", "SE"]
    assert api.get(f"/batches/{loaded.first}/problems?format=xlsx").status_code == 200


def test_exports_are_exact_and_text_is_never_a_formula(api, loaded, tmp_path):
    def export(kind):
        return api.get(f"/tables/{loaded.code}/rows?format={kind}").raise_for_status().content

    notes = [row["note: 50%"] for row in csv.DictReader(io.StringIO(export("csv").decode()))]
    assert notes == ["'=1+1", "<r>x</r>", "-7", ""]

    sheet = openpyxl.load_workbook(io.BytesIO(export("xlsx"))).active
    rows = list(sheet.values)
    assert rows[1][:4] == (1, "007", 1234.5, datetime.fromisoformat("2026-03-04"))
    assert (sheet["G2"].data_type, rows[1][6], rows[2][6]) == ("s", "=1+1", "<r>x</r>")
    assert (rows[2][3], rows[4][0], rows[4][2]) == ("1850-01-01", str(BIG), "0.1234567890123456789")

    (tmp_path / "t.parquet").write_bytes(export("parquet"))
    last = duckdb.connect().execute(f"SELECT id, cost FROM '{tmp_path}/t.parquet'").fetchall()[-1]
    assert last == (BIG, Decimal("0.1234567890123456789"))


def test_an_excel_export_loads_again_unchanged(api, loaded, code):
    api.apply(manifest(code))
    load(api, code, SECOND)
    content = api.get(f"/tables/{code}/rows?format=xlsx").content
    run = api.run(code, files={"data": api.upload("data.xlsx", content)})

    assert run["batches"][0]["tables"][code]["unchanged"] == 4, run


def test_the_template_has_the_headers_and_no_rows(api, loaded):
    content = api.get(f"/tables/{loaded.code}/template").content

    assert list(openpyxl.load_workbook(io.BytesIO(content)).active.values) == [
        tuple(HEAD.strip().split(","))
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("columns: {cots: x}", "did you mean 'cost'"),
        ("scope: {day: soon}", "not a date"),
        ("delete_missing: {within: [dya]}", "did you mean 'day'"),
        ("delete_missing: {within: []}", "should be true, false"),
        ("strategy: append, delete_missing: true", "append deletes nothing"),
    ],
)
def test_a_faulty_load_is_refused_at_validation(api, code, options, message):
    response = api.post("/apply", content=manifest(code, options))

    assert message in response.json()["errors"][0]["message"]
    assert api.get(f"/tables/{code}").status_code == 404


def test_a_merge_into_a_table_with_no_key_is_refused_at_validation(api, code):
    response = api.post("/apply", content=manifest(code, "").replace(", key: true", ""))

    assert "no key to merge by" in response.json()["errors"][0]["message"]


@pytest.mark.parametrize(
    "where", ['{Año fiscal: NO, id: ["${1 + 1}", 4]}', '"cost > 1 AND NOT format"']
)
def test_read_table_feeds_another_load(api, loaded, code, where):
    options = f"table: {loaded.code}, columns: [id, cost], where: {where}"
    jobs = (
        f"{{name: old, type: read_table, with: {{{options}}}}}",
        f"{{name: new, type: load, with: {{table: {code}}}}}",
    )
    api.apply(TABLE.replace("CODE", code) + one_stage(code, *jobs))

    assert api.run(code)["error"] is None
    assert [(r["id"], Decimal(r["cost"]), r["day"]) for r in api.rows(code)] == [(2, 5, None)]


def test_the_command_prints_exports_and_deletes(api, cli, loaded, code, tmp_path):
    printed = cli("tables", "rows", loaded.code, "--where", "cost>=5", "--sort", "-id").stdout
    assert [line.split()[0] for line in printed.splitlines()] == ["id", "2", "1"]
    assert "cost=-2 -> 5" in cli("batches", "rows", loaded.second).stdout
    assert "1 updated" in cli("batches", "--table", loaded.code).stdout
    assert "allowed NO, 007, FR" in cli("tables", "show", loaded.code).stdout
    assert len(json.loads(cli("tables", "history", loaded.code, "--json").stdout)) == 6
    cli("batches", "problems", loaded.failed, "-o", "report.csv")
    assert "is not one of" in (tmp_path / "report.csv").read_text()

    api.apply(TABLE.replace("CODE", code).removesuffix("---\n"))
    cli("tables", "delete", code)
    assert api.get(f"/tables/{code}").status_code == 404
