"""What the rules mean for definitions, children, triggers and batches, on a real server."""

import json

import pytest

from tests.support.api import body_of
from tests.support.definitions import child, job, manifest, sets, shell, stage, staged, waits
from tests.support.people import make_role, make_user

NOTHING = stage(sets("one", {}))
OPEN = {"visibility": "public"}
TWO = {**OPEN, "origins": [{"code": "OPEN"}, {"code": "HUSH", "restricted": True}]}


def table(code, **column):
    columns = [{"name": "k", "type": "integer", "key": True, **column}]
    return json.dumps({"kind": "table", "code": code, "columns": columns})


def loading(into, value=1):
    rows = job("rows", "rows", {"columns": ["k"], "rows": [[value]]})
    return stage(rows, job("load", "load", {"table": into}))


def refusal(response, status=403):
    assert response.status_code == status, response.text
    return response.text


def audited(api, target):
    return [(entry["action"], entry["actor"]) for entry in api.items("/audit", target=target)][::-1]


@pytest.fixture
def user(api):
    return make_user(api, "user")


def test_what_a_definition_touches_is_checked_at_publish_and_at_test(api, user, code):
    api.apply(table(code))
    body_of(user.post("/pipelines", json={"code": code}))
    for lacked, touching in {
        "TABLE_LOAD": loading(code),
        "TABLE_READ": stage(job("read", "read_table", {"table": code})),
        "SECRET_USE": stage(sets("one", {"a": "${secrets.KEY}"})),
        "CONNECTION_USE": stage(job("get", "http", {"connection": "CRM"})),
        "shell job": stage(shell("script", "true")),
    }.items():
        text, path = staged(code, touching), f"/pipelines/{code}"
        assert lacked in refusal(user.post("/apply", content=text))
        source = json.dumps(json.loads(text)["definition"])
        body_of(user.put(f"{path}/draft", json={"source": source}))
        assert lacked in body_of(user.post(f"{path}/validate"))["errors"][0]["message"]
        assert lacked in refusal(user.post(f"{path}/publish"))
        assert lacked in refusal(user.post(f"{path}/executions", json={"mode": "test"}))


def test_a_reference_needs_the_right_to_read_its_target(api, code):
    api.apply(table(code))
    user = make_user(api, grants=[f"TABLE_MANAGE={code}_MINE"])
    probing = table(f"{code}_MINE", references=f"{code}.k")
    assert "TABLE_READ" in refusal(user.post("/apply", content=probing))
    assert "TABLE_MANAGE" in refusal(user.post("/apply", content=table(code)))
    user.apply(table(f"{code}_MINE"))


@pytest.mark.parametrize("lacking", ["publisher", "submitter", None])
def test_a_name_from_an_expression_needs_both_publisher_and_submitter(api, code, lacking):
    api.apply(table(code))
    people = {
        who: make_user(api, "user", grants=[] if who == lacking else [f"TABLE_LOAD={code}"])
        for who in ("publisher", "submitter")
    }
    variables = {"into": {"default": code}}
    people["publisher"].apply(
        staged(code, loading("${vars.into}"), variables=variables, settings=OPEN)
    )
    execution = people["submitter"].run(code)
    assert len(api.rows(code)) == (0 if lacking else 1)
    if lacking:
        assert f"{people[lacking].name} lacks the permission TABLE_LOAD" in execution["error"]


def test_children_act_as_the_caller_or_the_proxy_user(api, user, code):
    inner, path = f"{code}_IN", f"/pipelines/{code}"
    flow = staged(code, stage(child("go", inner)), settings=OPEN)
    api.apply(manifest(table(code), staged(inner, loading(code)), flow))
    assert f"There is no pipeline '{inner}'" in user.run(code)["error"]

    proxy = make_user(api, grants=[f"LOAD_ORIGIN={inner}/*"])
    assert "run_as" in refusal(user.patch(path, json={"run_as": proxy.name}))
    refusal(api.patch(path, json={"run_as": "nobody-at-all"}), 422)
    body_of(api.patch(path, json={"run_as": proxy.name}))
    parent = user.run(code, mode="debug")
    _, started = api.items(f"/executions/{parent['id']}/tree")
    assert (started["executed_by"], started["mode"]) == (proxy.name, "run")
    assert (parent["status"], parent["batches"]) == ("FINISHED_SUCCESS", [])
    assert len(api.wait(parent)["batches"]) == 1
    assert len(user.items(f"/executions/{parent['id']}/tree")) == 1

    # An editor's tested draft does not get the proxy's rights, and their publish clears it.
    assert user.run(code, mode="test")["status"] == "FAILED"
    assert body_of(user.post(f"{path}/copy"))["run_as"] is None
    body_of(user.post(f"{path}/publish"))
    assert body_of(api.get(path))["run_as"] is None


def test_a_child_needs_the_right_of_the_publisher(api, user, code):
    api.apply(staged(f"{code}_IN", NOTHING))
    user.apply(staged(code, stage(child("go", f"{code}_IN"))))
    assert f"{user.name} lacks the permission LOAD_ORIGIN" in api.run(code)["error"]


def test_no_answer_names_what_is_hidden_and_an_edit_keeps_it(api, user, code):
    hidden, path = f"{code}_HUSH", f"/pipelines/{code}"
    notify = [{"url": f"{api.url}/HUSH", "when": "approval"}]
    settings = {**TWO, "conflicts": [hidden], "notify": notify}
    api.apply(
        manifest(table(hidden), staged(hidden, NOTHING), staged(code, NOTHING, settings=settings))
    )
    api.run(code, origin="HUSH")
    reader = make_user(api, "loader")
    misspelt = json.loads(staged(code, stage(sets("one", {}, origins=["HUS"]))))
    answers = [
        *(
            reader.get(path + end)
            for end in ("", "/export", "/origins", "/origins/HUS", "/conflicts")
        ),
        reader.get("/pipelines", params={"q": code}),
        reader.post(f"{path}/executions", json={"origin": "HUS"}),
        user.post(f"{path}/copy"),
        user.post(f"{path}/validate", json={"source": json.dumps(misspelt["definition"])}),
        user.post("/apply", json=misspelt),
        user.post("/pipelines", json={"code": f"{code}_N", "conflicts": [hidden[:-1]]}),
        make_user(api, grants=[f"TABLE_READ={hidden[:-1]}"]).get(f"/tables/{hidden[:-1]}/rows"),
    ]
    assert [each.text for each in answers if "HUSH" in each.text] == []
    assert reader.get(f"/pipelines/{hidden.lower()}").text.count(hidden) == 0

    before = body_of(api.get(path))
    user.apply(
        user.get(f"{path}/export").text.replace("kind: pipeline", "kind: pipeline\ntags: [new]")
    )
    after = body_of(api.get(path))
    assert after == before | {"tags": ["new"], "updated_at": after["updated_at"]}


def test_a_rerun_does_not_hand_over_an_upload(api, code, cli, tmp_path):
    api.apply(staged(code, NOTHING, files={"data": {}}))
    first, second = (make_user(api, grants=[f"LOAD_ORIGIN={code}/*"]) for _ in range(2))
    (tmp_path / "a.csv").write_text("a")
    cli("run", code, "--file", "a.csv", env={"HEADRACE_TOKEN": first.token})
    (execution,) = second.items("/executions", pipeline=code)
    path = f"/executions/{execution['id']}"
    assert "someone else's upload" in refusal(second.post(f"{path}/rerun"))
    assert "submitter" in refusal(second.post(f"{path}/cancel"))
    body_of(second.post(f"{path}/rerun", json={"files": {"data": second.upload("b.csv", b"b")}}))
    body_of(first.post(f"{path}/rerun"))


def test_a_stream_ends_with_its_credential(api, user, code):
    api.apply(staged(code, stage(waits("long", "1h")), settings=OPEN))
    execution = api.start(code)
    with user.stream("GET", f"/executions/{execution['id']}/stream") as response:
        lines = response.iter_lines()
        next(lines)
        body_of(api.patch(f"/users/{user.name}", json={"disabled": True}))
        body_of(api.post(f"/executions/{execution['id']}/cancel"))
        assert "CANCELLED" not in "".join(lines)


def test_disabling_a_user_pauses_their_triggers_at_once(api, user, code):
    api.apply(staged(code, NOTHING, settings=OPEN))
    paths = {"schedules": {"every": "1000h"}, "webhooks": {}}
    for key, fields in paths.items():
        body_of(user.post(f"/pipelines/{code}/{key}", json={"name": "mine", **fields}))
    body_of(api.patch(f"/users/{user.name}", json={"disabled": True}))
    for key in paths:
        (trigger,) = api.items(f"/pipelines/{code}/{key}")
        assert trigger["paused"]
        assert f"{user.name}, who is disabled" in trigger["pause_reason"]


def test_a_rule_hears_only_of_executions_that_its_editor_may_see(api, user, code, eventually):
    api.apply(manifest(staged(f"{code}_UP", NOTHING, settings=TWO), staged(f"{code}_NO", NOTHING)))
    user.apply(staged(code, stage(sets("one", {"by": "${trigger.execution}"}))))
    path = f"/pipelines/{code}/after"
    refusal(user.post(path, json={"name": "next", "pipelines": [f"{code}_NO"]}), 422)
    body_of(user.post(path, json={"name": "next", "pipelines": [f"{code}_UP"]}))
    api.run(f"{code}_UP", origin="HUSH")
    seen = api.run(f"{code}_UP", origin="OPEN")
    eventually(lambda: user.items(f"{path}/next/firings"))
    (firing,) = user.items(f"{path}/next/firings")
    assert user.jobs(user.wait(firing["execution_id"]))["one"]["values"] == {"by": seen["id"]}


def test_an_approver_sees_the_batch_that_waits_for_them_and_no_more(api, code):
    role = make_role(api)
    api.apply(manifest(table(code), staged(code, loading(code), approvals=[{"role": role}])))
    approver, submitter = (
        make_user(api, role),
        make_user(api, role, grants=[f"LOAD_ORIGIN={code}/*"]),
    )
    colleague = make_user(api, grants=[f"LOAD_ORIGIN={code}/*"])
    execution = submitter.run(code)
    batch = f"/batches/{execution['batches'][0]['id']}"

    def waiting():
        people = (approver, api, submitter, colleague)
        return [len(each.items("/batches", pipeline=code, waiting=True)) for each in people]

    assert waiting() == [1, 1, 0, 0]
    assert len(approver.items(f"{batch}/rows")) == 1
    assert "TABLE_READ" in refusal(colleague.get(f"{batch}/rows"))
    refusal(approver.get(f"/executions/{execution['id']}"), 404)
    assert body_of(approver.post(f"{batch}/approve", params={"wait": 30}))["status"] == "COMMITTED"
    assert waiting() == [0, 0, 0, 0]


def test_a_secret_in_rows_is_masked_in_all_that_a_batch_shows(api, code):
    secret = "tangerine-walrus-4471"
    body_of(api.put(f"/secrets/{code}", json={"value": secret}))
    api.apply(manifest(table(code), staged(code, loading(code, f"${{secrets.{code}}}"))))
    batch = f"/batches/{api.run(code)['batches'][0]['id']}"
    for end in ("/rows", "/problems", "/problems?format=csv"):
        shown = api.get(batch + end).raise_for_status().text
        assert "***" in shown, end
        assert secret not in shown, end
    assert make_user(api, "user").items("/secrets") == []
    user = make_user(api, grants=[f"SECRET_USE={code}"])
    assert [each["name"] for each in user.items("/secrets")] == [code]


def test_only_admins_apply_roles_and_connections(api, user, code):
    role = json.dumps({"kind": "role", "name": code, "grants": [{"permission": "TABLE_READ"}]})
    connection = json.dumps({"kind": "connection", "code": code, "type": "http", "url": api.url})
    for document in (role, connection):
        assert "role admin" in refusal(user.post("/apply", content=document))
    for dry_run, action in ((True, "created"), (False, "created"), (False, "unchanged")):
        changes = api.apply(manifest(role, connection), dry_run=dry_run)["changes"]
        assert [(c["kind"], c["action"]) for c in changes] == [
            ("role", action),
            ("connection", action),
        ]
    assert [action for action, _ in audited(api, code)] == ["role.create", "connection.create"]


def test_changes_and_runs_are_audited_but_dry_runs_are_not(api, user, code):
    text = staged(code, NOTHING, settings={"schedules": [{"name": "rare", "every": "1000h"}]})
    for dry_run in (True, False, False):
        user.apply(text, dry_run=dry_run)
    user.run(code)
    body_of(user.patch(f"/pipelines/{code}", json=OPEN))
    user.delete(f"/pipelines/{code}").raise_for_status()
    actions = [f"pipeline.{verb}" for verb in ("create", "publish", "run", "update", "delete")]
    actions.insert(2, "schedule.create")
    assert audited(api, code) == [(action, user.name) for action in actions]


def test_a_draft_says_who_else_is_editing_it(api, user, code, cli):
    api.apply(staged(code, NOTHING, settings=OPEN))
    path = f"/pipelines/{code}/draft"
    body_of(make_user(api, "loader").get(path))
    assert body_of(user.get(path))["editing"] == []
    assert f"{user.name} is editing" in cli("pipelines", "draft", "get", code).stderr
    body_of(user.post(f"/pipelines/{code}/publish"))
    assert body_of(api.get(path))["editing"] == []
