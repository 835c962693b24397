import asyncio
from collections import Counter

import pytest

from headrace.accounts import attempts, sessions
from headrace.accounts.passwords import hash_password
from headrace.errors import TooOften, Unauthenticated
from headrace.store import users
from tests.support.api import body_of
from tests.support.databases import execute
from tests.support.people import PASSWORD, browser, make_user, signed_in, unique


@pytest.fixture(scope="module")
def user(api):
    return make_user(api, "user", password=PASSWORD)


def test_a_session_lasts_from_sign_in_to_sign_out(api, user):
    client = browser(api)
    answer = client.post("/sign-in", json={"name": f" {user.name.upper()}", "password": PASSWORD})
    assert body_of(answer)["name"] == user.name
    cookie, *flags = answer.headers["set-cookie"].split("; ")
    assert {"HttpOnly", "SameSite=lax", "Max-Age=43200"} <= set(flags)
    assert client.get("/me").status_code == 200
    assert api.with_token(cookie.partition("=")[2]).get("/me").status_code == 401
    assert client.post("/sign-out").status_code == 204
    assert not client.cookies
    assert client.get("/me", headers={"Cookie": cookie}).status_code == 401
    logged = api.items("/audit", actor=user.name, action="session")
    assert [entry["action"] for entry in logged[:2]] == ["session.end", "session.start"]


def test_behind_https_the_cookie_is_secure_and_bound_to_the_host(api, user):
    credentials, proxy = {"name": user.name, "password": PASSWORD}, {"X-Forwarded-Proto": "https"}
    cookie = browser(api).post("/sign-in", json=credentials, headers=proxy).headers["set-cookie"]
    assert cookie.startswith("__Host-")
    assert "Secure" in cookie.split("; ")


def test_what_a_browser_sends_by_itself_changes_nothing_from_another_site(api, user):
    basic, path = browser(api), f"/users/{user.name}/tokens"
    basic.auth = ("", user.token)
    foreign = [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "https://other.example"},
        {"Origin": api.url[:-1]},
        {"Origin": "null"},
    ]
    for client in (signed_in(api, user.name), basic):
        assert {client.post(path, headers=each).status_code for each in foreign} == {403}
        assert client.get(path, headers=foreign[0]).status_code == 200
        for own in ({"Sec-Fetch-Site": "same-origin"}, {"Origin": api.url}, {}):
            assert client.post(path, headers=own).status_code == 201
    assert user.post(path, headers=foreign[0]).status_code == 201
    credentials = {"name": user.name, "password": PASSWORD}
    assert browser(api).post("/sign-in", json=credentials, headers=foreign[0]).status_code == 403


def test_a_failed_sign_in_tells_nothing_and_logs_no_unknown_name(api, user):
    client, typed = browser(api), unique("a-password")
    answers = [
        client.post("/sign-in", json={"name": name, "password": "not the password"})
        for name in (user.name, typed)
    ]
    assert answers[0].status_code == 401
    assert answers[0].text == answers[1].text
    failures = api.items("/audit", action="session.fail")
    own = [each["target"] for each in failures if each["details"]["address"] == client.address]
    assert own == ["", user.name]


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(api):
    name = make_user(api, password=PASSWORD).name
    asking, other, path = signed_in(api, name), signed_in(api, name), f"/users/{name}/password"
    new = {"password": "cr\u00e8me fra\u00eeche"}
    assert asking.put(path, json=new).status_code == 422
    assert asking.put(path, json=new | {"current_password": "wrong"}).status_code == 403
    assert asking.put(path, json=new | {"current_password": PASSWORD}).status_code == 204
    assert [each.get("/me").status_code for each in (asking, other)] == [200, 401]
    signed_in(api, name, "cre\u0300me frai\u0302che")


def test_too_many_attempts_get_a_429_that_says_how_long_to_wait(api, server):
    client, credentials = browser(api), {"name": unique("nobody"), "password": "wrong"}
    assert client.post("/sign-in", json=credentials).status_code == 401
    key = f"sha256('account {credentials['name']}')"
    execute(server.database_url, f"UPDATE sign_in_attempts SET count = 10 WHERE key = {key}")
    refused = client.post("/sign-in", json=credentials)
    assert (refused.status_code, "limit of 10" in refused.text) == (429, True)
    assert 0 < int(refused.headers["Retry-After"]) <= 900


async def test_attempts_at_once_are_limited_alike_for_real_and_unknown_names(pool, monkeypatch):
    monkeypatch.setattr(attempts, "PER_ACCOUNT", 2)
    await users.add_user(pool, "ana", [], password_hash=await hash_password(PASSWORD))
    for name in ("ana", "nobody"):
        spellings = enumerate([name, name.upper()] * 3)
        tries = (sessions.sign_in(pool, each, "wrong", f"192.0.2.{n}", 1) for n, each in spellings)
        results = await asyncio.gather(*tries, return_exceptions=True)
        assert Counter(map(type, results)) == {Unauthenticated: 2, TooOften: 4}
    with pytest.raises(TooOften):
        await sessions.sign_in(pool, "ana", PASSWORD, "192.0.2.99", 1)
    assert await pool.fetchval("SELECT count(*) FROM audit_log WHERE action = 'session.block'") == 2
    await pool.execute("UPDATE sign_in_attempts SET since = since - $1::interval", attempts.WINDOW)
    _, session = await sessions.sign_in(pool, "ana", PASSWORD, "192.0.2.99", 1)
    await pool.execute("UPDATE tokens SET expires_at = expires_at - interval '1 hour'")
    with pytest.raises(Unauthenticated, match="session has ended"):
        await sessions.resume_session(pool, session)


async def test_one_address_is_limited_over_all_names_and_its_whole_network(pool):
    for n in range(attempts.PER_ADDRESS):
        await attempts.count_attempt(pool, f"2001:db8::{n}", f"name{n}")
    with pytest.raises(TooOften, match="from this address"):
        await attempts.count_attempt(pool, "2001:db8::ffff", "another")
    await attempts.count_attempt(pool, "2001:db8:0:1::1", "another")
