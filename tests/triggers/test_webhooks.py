import hmac
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from standardwebhooks import Webhook

from headrace.store.firings import KEPT
from tests.support.api import body_of
from tests.support.databases import execute
from tests.support.manifests import one_stage

ECHO = "{name: echo, type: set, with: {values: {body: '${trigger.body}', all: '${trigger}'}}}"
JSON, FORM = "application/json", "application/x-www-form-urlencoded"


@pytest.fixture(scope="module")
def sender(api):
    with api.with_token(None) as client:
        yield client


@pytest.fixture
def add(api, code):
    api.apply(one_stage(code, ECHO, definition="variables: {count: {type: integer}}"))
    return lambda **fields: api.post(f"/pipelines/{code}/webhooks", json={"name": "in", **fields})


@pytest.fixture
def hook(add):
    return body_of(add())


@pytest.fixture
def outcomes(api, code):
    path = f"/pipelines/{code}/webhooks/in/deliveries"
    return lambda: [delivery["outcome"] for delivery in reversed(api.items(path))]


def bearer(hook, body=b""):
    return {"Authorization": f"Bearer {hook['secret']}"}


def github(hook, body):
    digest = hmac.new(hook["secret"].encode(), body, "sha256").hexdigest()
    return {"X-Hub-Signature-256": f"sha256={digest}"}


def standard(hook, body, age=0):
    at = datetime.now(UTC) - timedelta(minutes=age)
    signature = Webhook(hook["secret"]).sign("msg_1", at, body.decode())
    return {
        "webhook-id": "msg_1",
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": f"v1,b3RoZXI= {signature}",
    }


@pytest.mark.parametrize("sign", [bearer, github, standard])
def test_a_delivery_with_proof_starts_a_run_that_sees_no_credential(api, sender, hook, sign):
    body = '{ "b":1,\r\n  "a": "é" }'.encode()
    extra = {"Cookie": "a=b", "X-Api-Key": "k", "X-Note": hook["secret"], "X-GitHub-Event": "push"}
    answer = sender.post(hook["url"], content=body, headers=sign(hook, body) | extra)
    run = api.wait(body_of(answer))
    trigger = api.jobs(run)["echo"]["values"]["all"]
    assert (run["trigger"], trigger["body"]) == ("webhook", {"b": 1, "a": "é"})
    sent = {name.lower() for name in sign(hook, body) | extra} - {"webhook-id", "webhook-timestamp"}
    assert sent & trigger["headers"].keys() == {"x-github-event"}


def test_a_delivery_without_proof_gets_401_and_starts_nothing(api, code, sender, hook, outcomes):
    body, other = b'{"a": 1}', {"secret": "whsec_" + "A" * 44}
    refused = [
        ({}, "Send a signature"),
        (bearer(other), "not this webhook's secret"),
        ({"Authorization": b"Bearer \xe9"}, "not this webhook's secret"),
        (github(other, body), "does not match"),
        (github(hook, b'{"a":1}'), "byte for byte"),
        (standard(other, body), "No signature"),
        (standard(hook, body, age=6), "seconds from now"),
        (standard(hook, body) | {"webhook-timestamp": "nan"}, "whole seconds"),
    ]
    for headers, cause in refused:
        answer = sender.post(hook["url"], content=body, headers=headers)
        assert (answer.status_code, cause in answer.json()["detail"]) == (401, True), headers
    assert outcomes() == ["refused"] * len(refused)
    assert api.items("/executions", pipeline=code) == []


@pytest.mark.parametrize("header", ["Idempotency-Key", "X-GitHub-Delivery", "webhook-id"])
def test_twenty_posts_with_one_key_give_one_execution(api, code, sender, hook, header):
    def post(body):
        return sender.post(hook["url"], json=body, headers=bearer(hook) | {header: "k"})

    with ThreadPoolExecutor(20) as senders:
        ids = {body_of(answer)["id"] for answer in senders.map(post, [{}] * 20)}
    assert list(ids) == [each["id"] for each in api.items("/executions", pipeline=code)]
    assert post({"other": "body"}).status_code == 409


def test_the_same_body_twice_with_no_key_gives_two_executions(sender, hook):
    ids = {body_of(sender.post(hook["url"], json={}, headers=bearer(hook)))["id"] for _ in "ab"}
    assert len(ids) == 2


def test_when_filters_and_variables_come_from_the_body(api, sender, add, outcomes):
    when, variables = "${trigger.body.kind == 'go'}", {"count": "${trigger.body.count}"}
    hook = body_of(add(when=when, variables=variables))
    bodies = [{"kind": "go", "count": "7"}, {"kind": "no"}, {"kind": "go", "count": "${1}"}, {}]
    go, no, *bad = (sender.post(hook["url"], json=body, headers=bearer(hook)) for body in bodies)
    assert api.wait(body_of(go))["variables"] == {"count": 7}
    assert body_of(no)["id"] is None
    assert [answer.status_code for answer in bad] == [422, 422]
    assert outcomes() == ["started", "filtered", "error", "error"]


def test_a_webhook_that_could_not_work_is_refused(add):
    for fields, cause in [
        ({"when": "trigger.body.ok"}, "one expression"),
        ({"when": "${trigger.bdy}"}, "did you mean 'body'"),
        ({"when": "${run.id}"}, "no run yet"),
        ({"when": "${trigger.body"}, "not closed"),
        ({"variables": {"cuont": "${trigger.body.n}"}}, "did you mean 'count'"),
    ]:
        assert cause in add(**fields).json()["detail"]


def test_bodies_of_every_kind_give_a_run_that_ends(api, sender, hook):
    for kind, body, expected in [
        (JSON, rb'{"a\u0000": "x\u0000y\ud800"}', {"a\0": "x\0y\ufffd"}),
        (JSON, b"\xef\xbb\xbf[9007199254740993]", [9007199254740993]),
        (JSON, b"", {}),
        (JSON, b"[" * 150 + b"]" * 150, json.loads("[" * 150 + "]" * 150)),
        (FORM, b"a=1&b=%C3%A9&b=&c=%00", {"a": "1", "b": ["é", ""], "c": "\0"}),
        (FORM, urlencode({"payload": '{"a": 1}'}).encode(), {"a": 1}),
        (FORM, b'{"a": "b=c"}', {"a": "b=c"}),
        ("text/plain", b"[urgent] 007", "[urgent] 007"),
    ]:
        headers = bearer(hook) | {"Content-Type": kind}
        run = api.wait(body_of(sender.post(hook["url"], content=body, headers=headers)))
        assert api.jobs(run)["echo"]["values"]["body"] == expected


def test_a_body_that_cannot_be_read_is_refused_with_the_cause(sender, hook):
    for body, status, cause in [
        (b'{"a": NaN}', 422, "JSON"),
        (b'{"a": 1e999}', 422, "JSON"),
        (b"{", 422, "not JSON"),
        (b'"\xff"', 422, "not UTF-8"),
        (b"[" * 100_000, 422, "nested too deeply"),
        (b"[" * 500 + b"]" * 500, 422, "recursion"),
        (b" " * (2**20 + 1), 413, "HEADRACE_MAX_WEBHOOK_BYTES"),
    ]:
        headers = bearer(hook) | {"Content-Type": JSON}
        answer = sender.post(hook["url"], content=body, headers=headers)
        assert (answer.status_code, cause in answer.text) == (status, True), answer.text


def test_refusals_are_bounded_and_push_out_no_real_delivery(sender, hook, outcomes):
    body_of(sender.post(hook["url"], headers=bearer(hook)))
    for _ in range(KEPT + 5):
        sender.post(hook["url"])
    assert outcomes() == ["started"] + ["refused"] * KEPT


def test_rotation_ends_the_old_secret_at_once_or_after_the_overlap(api, code, server, sender, hook):
    path = f"/pipelines/{code}/webhooks/in"

    def accepted(*hooks):
        return [sender.post(hook["url"], headers=bearer(each)).is_success for each in hooks]

    second = body_of(api.post(f"{path}/rotate"))
    assert accepted(hook, second) == [False, True]
    third = body_of(api.post(f"{path}/rotate", json={"overlap": "1h"}))
    assert accepted(hook, second, third) == [False, True, True]
    where = f"WHERE hook_id = '{hook['id']}'"
    execute(server.database_url, f"UPDATE triggers SET old_secret_until = now() {where}")
    assert accepted(second, third) == [False, True]
    (row,) = execute(server.database_url, f"SELECT * FROM triggers {where}")
    assert third["secret"] not in str(tuple(row)) + api.get(path).text


def test_a_paused_or_deleted_webhook_starts_nothing(api, code, sender, hook):
    body_of(api.post(f"/pipelines/{code}/webhooks/in/pause"))
    assert sender.post(hook["url"], headers=bearer(hook)).status_code == 409
    assert api.delete(f"/pipelines/{code}").status_code == 204
    assert sender.post(hook["url"], headers=bearer(hook)).status_code == 404


def test_the_commands_manage_webhooks_and_rules(api, cli, code, sender):
    api.apply(f"{one_stage(code)}---\n{one_stage(f'{code}B')}")
    assert code in cli("after", "add", f"{code}B", "next", "--pipeline", code).stdout
    assert "whsec_" in cli("webhooks", "add", code, "in", "--when", "${false}").stdout
    cli("webhooks", "edit", code, "in", "--when", "")
    hook = json.loads(cli("webhooks", "rotate", code, "in", "--json").stdout)
    started = body_of(sender.post(hook["url"], headers=bearer(hook)))
    assert started["id"] in cli("webhooks", "deliveries", code, "in").stdout
