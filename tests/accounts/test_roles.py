import pytest

from headrace.access.caller import Caller
from headrace.access.roles import RoleDocument
from headrace.accounts.roles import define_role, get_role
from headrace.errors import Invalid
from headrace.model.fields import parse

ADMIN = Caller(1, "admin", ("admin",))


async def define(pool, **document):
    async with pool.acquire() as connection, connection.transaction():
        return await define_role(connection, ADMIN, parse(RoleDocument, document))


async def test_a_role_document_gives_its_action_and_diff(pool):
    france, norway = ([{"permission": "LOAD_ORIGIN", "target": f"CASES/{c}"}] for c in ("FR", "NO"))
    assert (await define(pool, name="Feed", location="north", grants=france)).action == "created"
    assert (await define(pool, name="feed", grants=france)).action == "unchanged"
    change = await define(pool, name="FEED", grants=norway)
    assert change.action == "updated"
    assert "-  - LOAD_ORIGIN CASES/FR\n+  - LOAD_ORIGIN CASES/NO\n" in change.diff
    role = await get_role(pool, "feed")
    assert (role.name, role.location) == ("Feed", "north")
    assert await pool.fetchval("SELECT count(*) FROM audit_log") == 2


async def test_a_built_in_role_never_changes(pool):
    with pytest.raises(Invalid, match="built in"):
        await define(pool, name="User", grants=[{"permission": "SECRET_USE"}])


@pytest.mark.parametrize(
    ("permission", "target", "said"),
    [
        ("TABLE_RAED", None, "did you mean 'TABLE_READ'"),
        ("TABLE_READ", "", "1 to 200"),
        ("TABLE_READ", "*", "leave it out"),
        *(("LOAD_ORIGIN", bad, "PIPELINE/ORIGIN") for bad in ("CASES", "A/", "*/FR", "A/B/C")),
    ],
)
def test_a_grant_that_could_match_nothing_is_refused(permission, target, said):
    with pytest.raises(Invalid, match=said):
        parse(RoleDocument, {"name": "r", "grants": [{"permission": permission, "target": target}]})
