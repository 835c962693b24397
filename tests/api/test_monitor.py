import json
from concurrent.futures import ThreadPoolExecutor

from tests.support.definitions import gated, job, shell, stage, staged

TALKS = stage(
    shell("count", "seq 2500"),
    job("quiet", "log", {"message": "Detail", "level": "debug"}),
    job("loud", "log", {"message": "one\ntwo", "level": "error"}),
)


def sent_events(response):
    event = {}
    for line in response.iter_lines():
        if line and not line.startswith(":"):
            event.update([line.split(": ", 1)])
        elif event:
            yield {**event, "data": json.loads(event["data"])}
            event = {}


def test_executions_are_filtered_and_paged_newest_first(api, code):
    settings = {"origins": [{"code": f"{code}A"}, {"code": f"{code}B"}]}
    api.apply(staged(code, stage(job("a", "fail", origins=[f"{code}B"])), settings=settings))
    ids = [api.run(code, origin=code + origin)["id"] for origin in "ABA"]

    def listed(**params):
        return [ids.index(each["id"]) for each in api.items("/executions", limit=2, **params)]

    assert listed(pipeline=code.lower()) == [2, 1, 0]
    assert listed(pipeline=code, status="failed") == [1]
    assert listed(origin=f"{code}a") == [2, 0]
    middle = api.wait(ids[1])["created_at"]
    assert (listed(pipeline=code, since=middle), listed(pipeline=code, until=middle)) == (
        [2, 1],
        [1, 0],
    )
    assert (listed(pipeline=code, executed_by="admin"), listed(pipeline="NO_SUCH")) == (
        [2, 1, 0],
        [],
    )
    assert api.get(f"/executions/{code}").status_code == 404


def test_wait_answers_with_the_state_so_far_when_the_time_is_up(api, code, tmp_path):
    api.apply(staged(code, stage(gated("hold", tmp_path / "go"), job("next"))))
    execution = api.post(f"/pipelines/{code}/executions", params={"wait": 0.2}).json()
    assert execution["finished_at"] is None
    assert api.jobs(execution)["next"]["status"] == "PENDING"
    (tmp_path / "go").touch()
    assert api.wait(execution)["status"] == "FINISHED_SUCCESS"


def test_one_idempotency_key_starts_one_execution(api, code):
    api.apply(staged(code, stage(job("a")), variables={"n": {}}))

    def post(key="k", n=1):
        headers = {"Idempotency-Key": key} if key else {}
        return api.post(
            f"/pipelines/{code}/executions", json={"variables": {"n": n}}, headers=headers
        )

    with ThreadPoolExecutor(20) as threads:
        assert len(set(threads.map(lambda _: post().json()["id"], range(20)))) == 1
    assert post(n=2).status_code == 409
    assert post(key=None).json()["id"] != post(key=None).json()["id"]
    assert len(api.items("/executions", pipeline=code)) == 3


def test_logs_are_paged_filtered_and_downloaded(api, code):
    api.apply(staged(code, TALKS))
    execution = api.run(code)

    def lines(**params):
        return [
            each["message"] for each in api.items(f"/executions/{execution['id']}/logs", **params)
        ]

    assert lines(job="count", limit=700) == [str(n) for n in range(1, 2501)]
    assert (lines(level="WARNING"), lines(q="detail"), lines(q="2499")) == (
        ["one", "two"],
        ["Detail"],
        ["2499"],
    )
    text = api.logs(execution).splitlines()
    assert (len(text), text[-1].split()[1:]) == (2503, ["ERROR", "loud:", "two"])
    assert execution["status"] == "FINISHED_WARNING"


def test_events_tell_the_story_in_order(api, code):
    api.apply(staged(code, stage(job("a"), job("b", "fail")), stage(job("c"))))
    assert [event["type"] for event in api.events(api.run(code))] == [
        *("execution.scheduled", "execution.started", "stage.started"),
        *("job.started", "job.succeeded", "job.started", "job.failed"),
        *("stage.failed", "job.skipped", "execution.finished"),
    ]


def test_the_stream_is_live_and_goes_on_after_any_id(api, code, tmp_path):
    early = job("early", "log", {"message": "early"})
    api.apply(staged(code, stage(early, gated("hold", tmp_path / "go")), TALKS))
    path = f"/executions/{api.start(code)['id']}/stream"
    seen = []
    with api.stream("GET", path) as response:
        for event in sent_events(response):
            seen.append(event)
            if event["event"] == "log":
                (tmp_path / "go").touch()
    assert (seen[-1]["event"], seen[-1]["data"]["status"]) == ("status", "FINISHED_WARNING")
    numbered = [event for event in seen if "id" in event]
    with api.stream("GET", path, headers={"Last-Event-ID": numbered[1234]["id"]}) as response:
        assert [event for event in sent_events(response) if "id" in event] == numbered[1235:]


def test_status_names_the_live_services(server, api):
    status = api.get("/status").json()
    assert status["online"]
    assert [each["pid"] for each in status["schedulers"]] == [server.pid("scheduler")]
    assert [each["pid"] for each in status["workers"]] == [server.pid("worker-1")]


def test_files_are_checked_when_the_execution_is_asked_for(api, code):
    say = job("say", "log", {"message": "${files.report.name} ${files.report.size}"})
    api.apply(staged(code, stage(say), files={"report": {"required": True}}))
    upload = api.upload("C:\\Users\\x\\año.csv", b"abc")

    def refusal(**files):
        return api.post(f"/pipelines/{code}/executions", json={"files": files}).json()["detail"]

    assert "'report' is required" in refusal()
    assert "no upload 'x'" in refusal(report="x")
    assert "did you mean 'report'" in refusal(reprot=upload)
    assert "año.csv 3" in api.logs(api.run(code, files={"report": upload}))
