import json

import pytest

from tests.support.api import body_of
from tests.support.manifests import one_stage
from tests.support.people import make_user

FAIL = '{name: boom, type: fail, with: {message: "Größe\\r\\nBcc: other@example.org"}}'
ALL = "[start, success, warning, failure, cancel]"


def notices(api, execution, status=None):
    found = api.items("/notifications", execution=execution["id"])
    return [each for each in found if status in (None, each["status"])]


@pytest.mark.parametrize(
    ("job", "event"),
    [
        ("{name: a, type: log, with: {message: hi}}", "success"),
        ("{name: a, type: log, with: {message: hi, level: warning}}", "warning"),
        (FAIL, "failure"),
    ],
)
def test_a_url_hears_of_the_start_and_then_of_the_result(api, code, hook, eventually, job, event):
    api.apply(one_stage(code, job, settings=f"notify: {{when: {ALL}, url: '{hook.url}/a'}}"))
    execution = api.run(code)
    eventually(lambda: len(notices(api, execution, "SENT")) == 2)
    started, ended = hook.bodies("/a")
    assert (started["event"], started["execution"]["status"]) == ("start", "RUNNING")
    assert (ended["event"], ended["execution"]["id"]) == (event, execution["id"])
    assert ended["execution"]["status"] == execution["status"]
    assert ended["execution"]["error"] == execution["error"]


def test_a_rule_holds_for_its_occasions_and_origins_only(api, code, hook, eventually):
    rule = f"{{when: cancel, url: '{hook.url}/a', origins: FR}}"
    api.apply(one_stage(code, settings=f"origins: [{{code: FR}}, {{code: NO}}]\nnotify: {rule}"))
    api.run(code, origin="FR")
    for origin in ("NO", "FR"):
        execution = api.start(code, origin=origin, start_at="2999-01-01T00:00:00Z")
        body_of(api.post(f"/executions/{execution['id']}/cancel"))
    assert [n["execution_id"] for n in api.items("/notifications", pipeline=code)] == [
        execution["id"]
    ]
    assert eventually(lambda: hook.bodies("/a"))[0]["subject"] == f"{code} (FR) was cancelled"


def test_a_refused_notice_comes_again_with_its_id_and_only_its_host_is_shown(
    api, server, cli, code, hook, eventually
):
    hook.statuses = [503]
    url = f"http://me:hush1@{hook.host}/hush2?key=hush3"
    api.apply(one_stage(code, FAIL, settings=f"notify: {{url: '{url}'}}"))
    execution = api.run(code)
    (waiting,) = eventually(lambda: [n for n in notices(api, execution) if n["error"]])
    assert (waiting["to"], waiting["error"]) == (
        hook.host,
        f"{hook.host} answered with the status 503",
    )
    (sent,) = eventually(lambda: notices(api, execution, "SENT"))
    assert sent["attempts"] == 2
    ids = [(headers["Idempotency-Key"], body["id"]) for _, headers, body in hook.received]
    assert ids == [(sent["id"], sent["id"])] * 2
    assert hook.received[0][1]["Authorization"].startswith("Basic ")
    listed = cli("notifications", "--pipeline", code, "--status", "sent").stdout
    assert sent["id"] in listed
    assert "hush" not in listed + json.dumps(waiting) + server.log_tails(1000)
    assert api.post(f"/notifications/{sent['id']}/retry").status_code == 409


def test_a_receiver_that_never_answers_holds_up_no_other(api, code, hook, eventually):
    rules = ", ".join(f"{{when: success, url: '{hook.url}/{path}'}}" for path in ("slow", "quick"))
    api.apply(one_stage(code, settings=f"notify: [{rules}]"))
    for _ in range(12):
        api.run(code)
    eventually(lambda: len(hook.bodies("/quick")) == 12)
    assert len(hook.bodies("/slow")) == 1
    hook.closing.set()
    eventually(lambda: not api.items("/notifications", pipeline=code, status="pending"))


def test_with_no_mail_server_the_notice_and_an_event_say_so(api, cli, code, eventually):
    api.apply(one_stage(code, FAIL, settings="notify: {to: team@example.org}"))
    execution = api.run(code)
    (notice,) = eventually(lambda: notices(api, execution, "FAILED"))
    assert "HEADRACE_SMTP_URL" in notice["error"]

    def events():
        return [e["message"] for e in api.events(execution) if e["type"] == "notification.failed"]

    assert events() == [f"The notice to team@example.org was not sent. {notice['error']}"]
    assert cli("notifications", "retry", notice["id"]).returncode == 0
    eventually(lambda: len(events()) == 2)


def test_only_the_owner_and_admins_see_a_pipelines_notices(api, code):
    owner, other = make_user(api, "user"), make_user(api, "user")
    owner.apply(one_stage(code, FAIL, settings="visibility: public\nnotify: {to: a@example.org}"))
    (notice,) = notices(owner, other.run(code))
    assert other.items("/notifications") == []
    assert other.post(f"/notifications/{notice['id']}/retry").status_code == 404


def test_a_digest_waits_for_its_time_and_goes_as_one_message(api, code, hook, eventually):
    rule = f"{{when: success, url: '{hook.url}/a', digest: {{at: 7:30, timezone: Asia/Kolkata}}}}"
    api.apply(one_stage(code, settings=f"notify: {rule}"))
    ids = [api.run(code)["id"] for _ in range(3)]
    waiting = api.items("/notifications", pipeline=code)
    assert [(n["attempts"], n["due_at"][11:]) for n in waiting] == [(0, "02:00:00Z")] * 3
    body_of(api.post(f"/notifications/{waiting[0]['id']}/retry"))
    eventually(lambda: len(api.items("/notifications", pipeline=code, status="SENT")) == 3)
    (digest,) = hook.bodies("/a")
    assert [notice["execution"]["id"] for notice in digest["notices"]] == ids
    assert {n["message_id"] for n in api.items("/notifications", pipeline=code)} == {digest["id"]}


def test_each_address_gets_a_mail_with_the_end_of_the_log(start_server, mailbox, eventually):
    api = start_server({"HEADRACE_SMTP_URL": mailbox.url}).api
    chatty = "{name: talk, type: shell, with: {script: 'seq 300000'}}"
    rules = "[{to: [a@example.org, nobody@example.org]}, {to: A@example.org, attach_logs: true}]"
    api.apply(one_stage("MAILED", chatty, FAIL, settings=f"notify: {rules}"))
    execution = api.run("MAILED")
    (sent,) = eventually(lambda: notices(api, execution, "SENT"))
    (refused,) = eventually(lambda: notices(api, execution, "FAILED"))
    assert "550 no such user" in refused["error"]

    (mail,) = mailbox.received
    assert (mail.recipients, mail["Bcc"]) == (["A@example.org"], None)
    assert mail["Subject"] == "[Headrace] MAILED failed"
    assert mail["Message-ID"] == f"<{sent['id']}@localhost>"
    assert "Größe" in mail.get_body().get_content()
    (log,) = (part.get_content().splitlines() for part in mail.iter_attachments())
    assert log[0].startswith("[Earlier lines are left out")
    assert 1_000_000 < len("\n".join(log[1:])) <= 2**20
    assert log[1:] == api.logs(execution).splitlines()[1 - len(log) :]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("{when: failure}", "give `to`, `url` or both"),
        ("{when: failed, to: a@example.org}", "did you mean 'failure'"),
        ("{to: 'a@example.org, b@example.org'}", "put several in a list"),
        ('{to: "a@example.org\\nBcc: b@example.org"}', "one e-mail address"),
        ("{url: 'ftp://example.org/hush'}", "should be a URL"),
        ("{url: 'https://example.org:x/hush'}", "should be a URL"),
        ("{url: 'https://example.org/${secrets.KEY}'}", "not evaluated"),
        ("{to: a@example.org, digest: {at: '24:00'}}", "a time such as 08:00"),
        ("{to: a@example.org, digest: {timezone: Europe}}", "unknown time zone"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_line_and_cause(api, code, rule, cause):
    answer = api.post("/apply", content=one_stage(code, settings=f"notify: [{rule}]"))
    (error,) = answer.json()["errors"]
    assert (error["line"], cause in error["message"]) == (4, True), error
    assert "hush" not in answer.text


def test_rules_survive_an_export(api, code):
    rules = "[{to: a@example.org, digest: true}, {when: Start, url: 'https://example.org/a'}]"
    api.apply(one_stage(code, settings=f"notify: {rules}"))
    changes = api.apply(api.get(f"/pipelines/{code}/export").text)["changes"]
    assert [change["action"] for change in changes] == ["unchanged"]
    stored = body_of(api.get(f"/pipelines/{code}"))["notify"]
    assert stored[0]["digest"] == {"at": "08:00", "timezone": "UTC"}
