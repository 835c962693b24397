"""A secret reaches the jobs that name it, and nothing that is shown or stored."""

import asyncio
import base64
import hashlib
import json
from uuid import UUID

import asyncpg
import redis

from headrace.access.sealing import Keyring
from headrace.executions.plans import Plans
from headrace.settings import Settings
from headrace.store.database import open_pool
from headrace.store.executions import get_execution
from headrace.vault.maskers import masker_of_run
from tests.support.api import body_of
from tests.support.manifests import one_stage

TELL = """
import base64, json, os, sys, time, urllib.parse
s = os.environ["S"]
print("plain", s)
print("json", json.dumps(s), file=sys.stderr)
print("url", urllib.parse.quote_plus(s))
for shift in range(3):
    print(base64.b64encode(b"x" * shift + s.encode() + b"y").decode())
for piece in (s[:9], s[9:] + "\\n"):
    sys.stdout.write(piece)
    time.sleep(0.1)
for piece in ("x" * 70000 + s[:9], s[9:] + "\\n"):
    sys.stdout.write(piece)
    time.sleep(0.1)
json.dump({"token": s, "nested": [{s: 1}], "plain": 7}, open(os.environ["HEADRACE_VALUES"], "w"))
"""
DIGEST = """
import hashlib, os
print("saw", os.environ["S"])
print("digest", hashlib.sha256(os.environ["S"].encode()).hexdigest())
"""


def job(name, type, more=None, **params):
    return json.dumps({"name": name, "type": type, "with": params, **(more or {})})


def digest_job(name, expression, **more):
    return job(name, "python", more, script=DIGEST, env={"S": expression})


def digest(text):
    return f"digest {hashlib.sha256(text.encode()).hexdigest()}"


def traces(secret):
    """Parts that every encoding in these tests leaves whole, or turns into base64."""
    parts = [secret[:9], secret[-12:]]
    encoded = [base64.b64encode(p[at:].encode())[:8].decode() for p in parts for at in range(3)]
    return [*parts, *encoded, *(part.encode().hex() for part in parts)]


def shown(api, execution):
    path = f"/executions/{execution['id']}"
    paths = [path + end for end in ("", "/jobs", "/events", "/logs", "/logs.txt", "/stream")]
    paths += [f"{path}/jobs/{name}/items" for name in api.jobs(execution)]
    return "\n".join(api.get(each).raise_for_status().text for each in paths)


def stored(server):
    async def rows():
        db = await asyncpg.connect(server.database_url)
        tables = await db.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        found = [await db.fetch(f'SELECT t::text FROM "{table[0]}" t') for table in tables]
        await db.close()
        return "\n".join(row[0] for table in found for row in table)

    # The append-only file has every value that Redis was ever given.
    with redis.Redis.from_url(server.redis_url) as bus:
        assert bus.info("persistence")["aof_enabled"]
    files = [*server.home.glob("redis/**/*.aof"), *server.home.glob("logs/*.log")]
    return "\n".join([asyncio.run(rows()), *(file.read_text(errors="replace") for file in files)])


async def known_secrets(server, run):
    keyring = Keyring(Settings(secret_keys=(server.home / "secrets/secret-keys").read_text()))
    async with await open_pool(server.database_url) as pool:
        execution, _ = await get_execution(pool, UUID(run["id"]))
        plan = await Plans().get(pool, execution.version_id)
        return (await masker_of_run(pool, keyring, execution, plan)).secrets


def assert_nowhere(secret, *texts):
    assert [trace for trace in traces(secret) for text in texts if trace in text] == []


def test_a_secret_that_is_printed_returned_and_failed_with_is_found_nowhere(
    api, server, code, secret
):
    named = f"${{secrets.{code}}}"
    variables = {"token": {}, "header": {"default": "Bearer ${vars.token}"}}
    child = one_stage(
        f"{code}_C",
        digest_job("use", "${vars.header}"),
        job("give_up", "fail", message="child had ${vars.token}"),
        definition=f"variables: {json.dumps(variables)}",
    )
    parent = one_stage(
        code,
        job("tell", "python", script=TELL, env={"S": named}),
        digest_job("later", "${jobs.tell.values.token}"),
        job("each", "set", {"for_each": [named, "open"]}, values={"it": "${item}"}),
        job("shout", "log", message=f"${{secrets.{code} | reverse | upper}}"),
        job("quoted", "wait", duration="z" * 65 + named),
        job("long", "fail", message="z" * 7990 + named),
        job("child", "run_pipeline", pipeline=f"{code}_C", variables={"token": named}),
        job("give_up", "fail", {"retry": {"attempts": 2, "delay": "1ms"}}, message=f"no {named}"),
    )
    api.apply(f"{child}---\n{parent}")
    execution = api.run(code)
    jobs, logs = api.jobs(execution), api.logs(execution)
    child = api.wait(jobs["child"]["child_id"])

    assert jobs["tell"]["values"] == {"token": "***", "nested": [{"***": 1}], "plain": 7}
    assert jobs["each"]["values"] == {"it": ["***", "open"]}
    assert jobs["give_up"]["error"] == "no ***"
    assert "plain ***" in logs
    assert secret[:9][::-1].upper() not in logs
    assert digest(secret) in logs
    assert child["variables"] == {"token": "***", "header": "Bearer ***"}
    assert digest(f"Bearer {secret}") in api.logs(child)
    again = api.wait(body_of(api.post(f"/executions/{child['id']}/rerun", json={})))
    assert digest(f"Bearer {secret}") in api.logs(again)
    assert secret in asyncio.run(known_secrets(server, again))
    lists = [api.get(path).text for path in ("/executions", "/secrets", "/pipelines")]
    runs = [shown(api, each) for each in (execution, child, again)]
    kept = stored(server)
    assert kept.count("child had ***") > 2
    assert_nowhere(secret, kept, *runs, *lists)


def test_later_attempts_and_a_resume_get_the_true_value_of_a_secret_since_changed(
    api, server, code, secret
):
    named = f"${{secrets.{code}}}"
    api.apply(
        one_stage(
            code,
            job("keep", "set", values={"token": named}),
            job(
                "each",
                "wait",
                {"for_each": [["1500ms", "open"], [f"${{secrets.{code}_D}}", named]]},
                duration="${item[0]}",
            ),
            digest_job("later", "${jobs.keep.values.token}"),
            job("gate", "log", message=f"${{secrets.{code}_GATE}}"),
            digest_job("last", "${jobs.keep.values.token}", needs=["gate"]),
        )
    )
    body_of(api.put(f"/secrets/{code}_D", json={"value": "0h0m0s17ms"}))
    first = api.run(code)
    assert first["attempt"] > 1
    assert api.jobs(first)["each"]["status"] == "SUCCEEDED"
    assert digest(secret) in api.logs(first)
    assert f"`headrace secrets set {code}_GATE`" in first["error"]

    body_of(api.put(f"/secrets/{code}", json={"value": "another value"}))
    body_of(api.put(f"/secrets/{code}_GATE", json={"value": "open sesame"}))
    resumed = api.wait(body_of(api.post(f"/executions/{first['id']}/resume", json={})))
    assert resumed["status"] == "FINISHED_SUCCESS"
    assert digest(secret) in api.logs(resumed)
    assert {secret, "another value"} <= asyncio.run(known_secrets(server, resumed))
    assert_nowhere(secret, shown(api, first), shown(api, resumed), stored(server))


def test_a_child_gets_a_secret_number_as_a_number(api, code):
    body_of(api.put(f"/secrets/{code}", json={"value": "73914628"}))
    next_pin = job("next", "set", values={"rest": "${vars.pin % 1000}"})
    child = one_stage(f"{code}_C", next_pin, definition="variables: {pin: {type: integer}}")
    pin = {"pin": f"${{secrets.{code}}}"}
    parent = one_stage(code, job("child", "run_pipeline", pipeline=f"{code}_C", variables=pin))
    api.apply(f"{child}---\n{parent}")
    child = api.wait(api.jobs(api.run(code))["child"]["child_id"])
    assert child["variables"] == {"pin": 0}
    assert api.jobs(child)["next"]["values"] == {"rest": 628}


def test_a_secret_goes_only_to_a_host_that_is_spelled_out(api, code, serve):
    value = f"token-{code.lower()}"
    body_of(api.put(f"/secrets/{code}", json={"value": value}))
    chosen = serve()
    onward = (302, {"Location": f"{chosen.url}/?k={value}"}, b"")
    spelled = serve({"/echo": lambda seen: (200, {}, seen.headers["k"].encode()), "/on": onward})
    key = {"K": f"${{secrets.{code}}}"}
    api.apply(
        one_stage(
            code,
            job("echo", "http", url=f"{spelled.url}/${{'echo'}}", headers=key),
            job("relay", "http", url="${vars.to}", query={"k": "${jobs.echo.values.body}"}),
            job("loud", "http", url="${vars.to}", query={"k": "${jobs.echo.values.body | upper}"}),
            job("moved", "http", url=f"{spelled.url}/on", headers=key),
            job("open", "http", url="${vars.to}/${jobs.echo.values.status}"),
            definition="variables: {to: {}}",
        )
    )
    jobs = api.jobs(api.run(code, variables={"to": chosen.url}))
    assert spelled.seen[0].headers["k"] == value
    assert jobs["echo"]["values"]["body"] == "***"
    for name in ("relay", "loud", "moved"):
        assert "only to a host that is spelled out" in jobs[name]["error"]
    assert [seen.path for seen in chosen.seen] == ["/200"]


def test_validation_refuses_what_it_can_know(api, code):
    def refusal(*jobs, definition="variables: {to: {}}"):
        answer = api.post("/apply", content=one_stage(code, *jobs, definition=definition))
        assert answer.status_code == 422
        return answer.json()["detail"]

    direct = job("send", "http", url="https://${vars.to}/x", json={"k": "${secrets.K | upper}"})
    keep = job("keep", "set", values={"k": "${secrets.K}", "open": 1})
    assert "spelled out" in refusal(direct)
    assert "spelled out" in refusal(keep, job("b", "http", url="${vars.to}", body="${jobs.keep}"))
    assert "spelled out" in refusal(job("a", "log", message="${secrets[vars.to]}"))
    assert "spelled out" in refusal(job("a", "log", message="${secrets | tojson}"))
    assert "only in the `with`" in refusal(definition="variables: {a: {default: '${secrets.K}'}}")
    harmless = job("send", "http", url="${vars.to}", body="${jobs.keep.values.open}")
    api.apply(one_stage(code, keep, harmless, definition="variables: {to: {}}"))


def test_a_secret_that_names_a_column_is_stored_nowhere_and_outlives_an_attempt(
    api, server, code, secret
):
    named = f"${{secrets.{code}}}"
    api.apply(
        one_stage(
            code,
            job("make", "rows", columns=[named], rows=[[1]]),
            job("pause", "wait", duration="1500ms"),
            job("use", "transform", steps=[{"select": [named]}]),
        )
    )
    execution = api.run(code)
    assert (execution["status"], execution["attempt"] > 1) == ("FINISHED_SUCCESS", True)
    assert api.jobs(execution)["use"]["metrics"]["rows_out"] == 1
    assert_nowhere(secret, shown(api, execution), stored(server))
