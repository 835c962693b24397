import asyncio
import json

import pytest

from headrace.access.roles import RoleDocument
from headrace.accounts.first_admin import ensure_first_admin, issue_admin_token, recover_admin
from headrace.accounts.roles import define_role
from headrace.accounts.tokens import authenticate, issue_token
from headrace.accounts.users import NewUser, UserEdit, create_user, delete_user, edit_user
from headrace.errors import Conflict, Unauthenticated
from headrace.store import users
from tests.support.api import body_of
from tests.support.databases import execute
from tests.support.manifests import one_stage
from tests.support.people import PASSWORD, make_role, make_user, signed_in, unique


@pytest.fixture
async def admin(pool):
    return await authenticate(pool, await ensure_first_admin(pool))


def test_a_new_user_works_with_a_token_that_is_shown_once(api, server):
    user = make_user(api, "USER", email="ana@example.org", password=PASSWORD)
    me = body_of(user.get("/me"))
    assert (me["name"], me["email"], me["roles"]) == (user.name, "ana@example.org", ["user"])
    assert me["grants"] == [{"permission": "PIPELINE_MANAGE", "target": None, "location": None}]
    assert user.name in [each["name"] for each in api.items("/users", role="user", limit=2)]
    tables = ("users", "tokens", "audit_log", "sign_in_attempts")
    kept = "".join(str(execute(server.database_url, f"SELECT t::text FROM {t} t")) for t in tables)
    assert "$argon2id$" in kept
    for credential in (user.token, PASSWORD):
        assert credential not in kept + user.get(f"/users/{user.name}/tokens").text


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({"name": "ADMIN"}, 409, "already a user admin"),
        ({"name": "a/b"}, 422, "letters, digits"),
        ({"name": "a\0"}, 422, "NUL"),
        ({"roles": ["lodaer"]}, 422, "did you mean 'loader'"),
        ({"email": "a@example.org\r\nBcc: b@example.org"}, 422, "one e-mail address"),
        ({"password": "hunter2"}, 422, "8 characters"),
        ({"password": "hunter2" * 200}, 422, "at most 1,024"),
        ({"password": "hunter2\ud800"}, 422, "should be text"),
        ({"password": "hunter2 twice", "service": True}, 422, "service account"),
    ],
)
def test_a_bad_user_is_refused_without_quoting_the_password(api, body, status, said):
    content = json.dumps({"name": unique("user"), **body})
    answer = api.post("/users", content=content, headers={"Content-Type": "application/json"})
    assert (answer.status_code, said in answer.text) == (status, True), answer.text
    assert "hunter2" not in answer.text


def test_only_admins_manage_users_roles_and_the_log(api):
    user, role = make_user(api, "user"), make_role(api)
    for method, path, body in [
        ("GET", "/users", None),
        ("POST", "/users", {"name": unique("user")}),
        ("GET", "/users/admin", None),
        ("GET", "/users/nobody", None),
        ("PATCH", f"/users/{user.name}", {"roles": ["admin"]}),
        ("DELETE", f"/users/{user.name}", None),
        ("PUT", "/users/admin/password", {"password": PASSWORD}),
        ("GET", "/users/admin/tokens", None),
        ("POST", "/users/admin/tokens", {}),
        ("DELETE", "/users/admin/tokens/1", None),
        ("GET", "/roles", None),
        ("POST", "/roles", {"name": unique("role")}),
        ("GET", f"/roles/{role}", None),
        ("PUT", f"/roles/{role}", {}),
        ("DELETE", f"/roles/{role}", None),
        ("GET", "/audit", None),
        ("GET", "/audit?format=csv", None),
    ]:
        answer = user.request(method, path, json=body)
        assert (answer.status_code, "role admin" in answer.text) == (403, True), (method, path)


def test_a_user_manages_their_own_tokens(api, eventually):
    user = make_user(api)
    path = f"/users/{user.name}/tokens"
    brief = body_of(user.post(path, json={"name": "brief", "expires_in": "200ms"}))
    lasting = body_of(user.post(path, json={"name": "lasting", "expires_in": "1d"}))
    assert [each["name"] for each in user.items(path)] == ["", "brief", "lasting"]
    expiring, revoked = user.with_token(brief["token"]), user.with_token(lasting["token"])
    eventually(lambda: expiring.get("/me").status_code == 401)
    assert body_of(revoked.post(path))["expires_at"] == lasting["expires_at"]
    assert user.delete(f"{path}/{lasting['id']}").status_code == 204
    assert revoked.get("/me").status_code == 401
    admins = api.items("/users/admin/tokens")[0]["id"]
    assert [user.delete(f"{path}/{id}").status_code for id in (admins, "x", 9**30)] == [404] * 3
    for body in ({"expires_at": "2001-01-01T00:00:00Z"}, {"expires_in": "0s"}):
        assert user.post(path, json=body).status_code == 422


def test_disabling_ends_sessions_and_tokens_for_good(api):
    user = make_user(api, password=PASSWORD)
    session, path = signed_in(api, user.name), f"/users/{user.name}"
    assert body_of(api.patch(path, json={"disabled": True}))["disabled"]
    assert [each.get("/me").status_code for each in (user, session)] == [401, 401]
    again = session.post("/sign-in", json={"name": user.name, "password": PASSWORD})
    assert (again.status_code, api.post(f"{path}/tokens").status_code) == (401, 409)
    body_of(api.patch(path, json={"disabled": False}))
    assert [each.get("/me").status_code for each in (user, session)] == [401, 401]
    assert signed_in(api, user.name).get("/me").status_code == 200


def test_a_user_who_owns_something_cannot_be_deleted(api, code):
    owner, idle = make_user(api, "user"), make_user(api)
    owner.apply(one_stage(code))
    refused = api.delete(f"/users/{owner.name}")
    assert (refused.status_code, "disable the user" in refused.text) == (409, True)
    assert api.delete(f"/users/{idle.name}").status_code == 204
    assert idle.get("/me").status_code == 401


def test_a_change_of_role_takes_effect_on_the_next_request(api):
    role = make_role(api, "TABLE_READ=STOCK", location="north")
    user = make_user(api, role)

    def grants():
        return [tuple(grant.values()) for grant in body_of(user.get("/me"))["grants"]]

    assert grants() == [("TABLE_READ", "STOCK", "north")]
    body_of(api.put(f"/roles/{role}", json={"grants": [{"permission": "TABLE_LOAD"}]}))
    assert grants() == [("TABLE_LOAD", None, "north")]
    assert api.delete(f"/roles/{role}").status_code == 204
    body_of(api.post("/roles", json={"name": role, "grants": [{"permission": "SECRET_USE"}]}))
    assert grants() == []


def test_the_origins_that_a_caller_may_run_are_listed_with_what_they_ask_for(api, code):
    origins = "origins: [{code: FR}, {code: NO, variables: {country: NO}}, {code: SE}]"
    asks = "variables: {country: {}, week: {type: date}}\n  files: {report: {required: true}}"
    for suffix in "AB":
        api.apply(one_stage(code + suffix, settings=origins, definition=asks))
    user = make_user(api, grants=[f"LOAD_ORIGIN={code}A/NO", f"LOAD_ORIGIN={code}B/*"])
    own = [each for each in user.items("/me/origins", limit=1) if code in each["pipeline"]]
    assert [each["pipeline"][-1] + each["origin"] for each in own] == ["ANO", "BFR", "BNO", "BSE"]
    assert (list(own[0]["variables"]), own[0]["files"]["report"]["required"]) == (["week"], True)


async def test_one_query_authenticates_a_caller_with_the_grants_of_all_their_roles(pool, admin):
    async with pool.acquire() as connection:
        for name in ("TABLE_READ", "TABLE_LOAD"):
            role = RoleDocument(name=name, grants=[{"permission": name}])
            await define_role(connection, admin, role)
        user = await users.add_user(connection, "ana", ["user", "TABLE_READ", "TABLE_LOAD"])
        token, _ = await issue_token(connection, None, user, "")
        # The first use of a statement also looks up its types.
        await authenticate(connection, token)
        queries = []
        with connection.query_logger(queries.append):
            caller = await authenticate(connection, token)
            await asyncio.sleep(0)
    assert (len(queries), len(caller.grants)) == (1, 3)


async def test_the_last_admin_stays(pool, admin):
    await create_user(pool, admin, NewUser(name="former", roles=["admin"]))
    await edit_user(pool, admin, "former", UserEdit(disabled=True))
    for edit in (UserEdit(disabled=True), UserEdit(roles=["user"])):
        with pytest.raises(Conflict, match="last admin"):
            await edit_user(pool, admin, "admin", edit)
    with pytest.raises(Conflict, match="last admin"):
        await delete_user(pool, admin, "admin")


async def test_admins_demoted_all_at_once_leave_one(pool, admin):
    names = ["admin", *(f"other{n}" for n in range(7))]
    for name in names[1:]:
        await create_user(pool, admin, NewUser(name=name, roles=["admin"]))
    edits = (edit_user(pool, admin, name, UserEdit(roles=[])) for name in names)
    results = await asyncio.gather(*edits, return_exceptions=True)
    assert sum(isinstance(result, Conflict) for result in results) == 1
    assert len(await users.admins(pool)) == 1


async def test_a_disabled_user_is_no_caller_until_recovered(pool, admin):
    await pool.execute("UPDATE users SET disabled = true, roles = '{}'")
    with pytest.raises(Unauthenticated, match="admin is disabled"):
        await users.get_caller(pool, admin.id)
    assert (await authenticate(pool, await issue_admin_token(pool))).is_admin
    assert (await authenticate(pool, await recover_admin(pool, "spare"))).name == "spare"
