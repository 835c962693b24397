import json

import pytest

from tests.support.command import run_cli
from tests.support.people import PASSWORD, make_user, unique


@pytest.fixture
def ok(cli):
    def run(*arguments, **options):
        done = cli(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout.strip()

    return run


def test_a_user_goes_from_a_password_to_a_token_to_being_disabled(ok, cli, api, tmp_path):
    name, role = unique("user"), unique("role")
    ok("roles", "create", role, "--grant", "load_origin=CASES/FR", "--location", "north")
    ok("users", "create", name, "--role", role, "--password", input=f"{PASSWORD}\r\n")
    as_user = {"HEADRACE_TOKEN": ok("sign-in", name, input=PASSWORD, env={"HEADRACE_TOKEN": ""})}
    assert "LOAD_ORIGIN=CASES/FR in north" in ok("whoami", env=as_user)
    ok("users", "password", input=f"{PASSWORD}\nanother password\n", env=as_user)
    assert "headrace sign-in" in ok("tokens", env=as_user)
    ok("users", "disable", name)
    assert "not valid" in cli("origins", env=as_user).stderr
    ok("audit", "--target", name, "-o", "log.jsonl")
    assert (
        json.loads((tmp_path / "log.jsonl").read_text().split("\n")[0])["action"] == "user.disable"
    )


def test_an_empty_target_does_not_grant_everything(cli):
    done = cli("roles", "create", unique("role"), "--grant", "SECRET_USE=")
    assert (done.returncode, "target" in done.stderr) == (1, True)


def test_an_admin_is_recovered_through_the_database(ok, api, server):
    name = make_user(api).name
    api.patch(f"/users/{name}", json={"disabled": True}).raise_for_status()
    token = ok("users", "recover", name, env={"HEADRACE_DATABASE_URL": server.database_url})
    assert api.with_token(token).get("/me").json()["is_admin"]
    assert api.items("/audit", action="user.recover")[0]["target"] == name


def test_recovery_gives_a_home_a_token_that_works(api, server):
    assert run_cli("users", "recover", "--home", server.home).returncode == 0
    token = json.loads((server.home / "client.json").read_text())["token"]
    assert token != server.token
    assert api.with_token(token).get("/me").json()["is_admin"]


def test_recovery_says_when_it_has_no_database(tmp_path):
    done = run_cli("users", "recover", "--home", tmp_path)
    assert (done.returncode, "headrace up" in done.stderr) == (1, True)
