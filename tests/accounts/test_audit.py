import csv
import io
import json
from uuid import UUID

import asyncpg
import pytest

from headrace.accounts.audit import record
from headrace.store.audit_lists import AuditFilter, list_entries
from tests.support.api import body_of
from tests.support.databases import execute
from tests.support.people import PASSWORD, make_user, unique


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_log SET action = 'other'",
        "DELETE FROM audit_log",
        "TRUNCATE audit_log",
        "SET session_replication_role = replica; DELETE FROM audit_log",
    ],
)
async def test_the_database_refuses_to_change_the_log(pool, statement):
    await record(pool, None, "thing.do", "it")
    with pytest.raises(asyncpg.InsufficientPrivilegeError, match="append-only"):
        await pool.execute(statement)
    assert await pool.fetchval("SELECT action FROM audit_log") == "thing.do"


async def test_any_value_can_be_logged_and_read_back(pool):
    details = {"id": UUID(int=1), "\ud800": ["\0", float("nan"), 1.5, True]}
    await record(pool, None, "thing.do", "\0" + "x" * 9000, details)
    (entry,) = await list_entries(pool, AuditFilter(), None, 10)
    assert len(entry.target) == 500
    assert entry.details["id"] == str(UUID(int=1))
    assert json.dumps(entry.details, ensure_ascii=False, allow_nan=False).encode()


def test_every_change_to_a_user_is_logged_and_outlives_them(api):
    user = make_user(api, "loader")
    path = f"/users/{user.name}"
    user.put(f"{path}/password", json={"password": PASSWORD}).raise_for_status()
    body_of(api.patch(path, json={"roles": ["user"]}))
    user.delete(f"{path}/tokens/{user.items(f'{path}/tokens')[0]['id']}").raise_for_status()
    body_of(api.patch(path, json={"disabled": True}))
    api.delete(path).raise_for_status()
    entries = api.items("/audit", target=user.name.upper(), limit=2)[::-1]
    assert [(entry["actor"] == user.name, entry["action"]) for entry in entries] == [
        (False, "user.create"),
        (False, "token.create"),
        (True, "user.password"),
        (False, "user.update"),
        (True, "token.revoke"),
        (False, "user.disable"),
        (False, "user.delete"),
    ]
    assert entries[3]["details"] == {"roles": {"from": ["loader"], "to": ["user"]}}
    span = {"since": entries[2]["at"], "until": entries[4]["at"]}
    assert api.items("/audit", target=user.name, action="user", **span) == entries[3:1:-1]


def test_an_export_holds_every_match_and_text_stays_text(api, server):
    actor = unique("bulk")
    execute(
        server.database_url,
        f"""
        INSERT INTO audit_log (actor, action, target, details)
        SELECT '{actor}', 'thing.do', E'=1+' || n || E',\\n"x"', json_build_object('n', n)
        FROM generate_series(1, 2500) n
        """,
    )
    lines = api.get("/audit", params={"actor": actor, "format": "jsonl"}).text.splitlines()
    assert [json.loads(line)["details"]["n"] for line in lines] == list(range(2500, 0, -1))
    text = api.get("/audit", params={"actor": actor, "format": "csv"}).text
    rows = list(csv.DictReader(io.StringIO(text)))
    assert (len(rows), rows[-1]["target"]) == (2500, '\'=1+1,\n"x"')
    assert api.items("/audit", action="audit.export")[0]["details"] == {"actor": actor}


@pytest.mark.parametrize(
    "query",
    ["actor=%00&format=csv", "since=soon", "format=pdf", "cursor=OTk5OTk5OTk5OTk5OTk5OTk5OTk5"],
)
def test_a_bad_filter_is_refused(api, query):
    assert api.get(f"/audit?{query}").status_code == 422
