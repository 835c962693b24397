import pytest

from headrace.definition.triggers import After
from headrace.executions.finish import finish
from headrace.executions.start import ExecutionRequest, Order, start
from headrace.model.reports import Ending
from headrace.model.states import Status
from headrace.store.news import News
from headrace.store.pipelines import get_pipeline
from headrace.store.users import get_caller
from headrace.triggers.following import follow_ends
from tests.support.api import body_of
from tests.support.manifests import one_stage

OK, FAILED = Status.FINISHED_SUCCESS, Status.FAILED


async def end(bench, code, status=OK, mode="run"):
    async with bench.pool.acquire() as db, db.transaction():
        pipeline, caller = await get_pipeline(db, code), await get_caller(db, bench.owner)
        order = Order(pipeline=pipeline, caller=caller, request=ExecutionRequest())
        await start(db, bench.plans, order)
        await db.execute(
            "UPDATE executions SET mode = $2, commits = $2 <> 'test' WHERE id = $1", order.id, mode
        )
        await finish(db, {order.id: Ending(status)}, News())
    return str(order.id)


async def followers(bench):
    async with bench.pool.acquire() as db, db.transaction():
        await follow_ends(db, bench.plans)
    return [row["trigger_data"] for row in await bench.executions() if row["trigger"] == "after"]


@pytest.fixture
async def two(bench):
    for code in ("ONE", "TWO"):
        await bench.pipeline(code)
    return ["one", "TWO"]


async def test_all_fires_when_the_latest_end_of_each_counts_and_then_starts_afresh(bench, two):
    await bench.save(After(pipelines=two))
    for code, status in [("ONE", OK), ("ONE", FAILED), ("TWO", OK)]:
        await end(bench, code, status)
    assert await followers(bench) == []
    last = await end(bench, "ONE", Status.FINISHED_WARNING)
    await end(bench, "TWO")
    (fired,) = await followers(bench)
    assert (fired["execution"], fired["executions"].keys()) == (last, {"ONE", "TWO"})


async def test_any_fires_for_each_real_run_with_the_chosen_result(bench, two):
    await bench.save(After(pipelines=two, wait_for="any", result="failure"))
    failed = [await end(bench, code, FAILED) for code in ("ONE", "TWO", "ONE")]
    await end(bench, "ONE")
    await end(bench, "ONE", FAILED, mode="test")
    assert [each["execution"] for each in await followers(bench)] == failed


async def test_a_crash_between_the_end_and_the_start_loses_and_repeats_nothing(bench, two):
    await bench.save(After(pipelines="ONE"))
    await end(bench, "ONE")
    async with bench.pool.acquire() as db:
        crashing = db.transaction()
        await crashing.start()
        await follow_ends(db, bench.plans)
        await crashing.rollback()
    assert len(await followers(bench)) == 1
    assert len(await followers(bench)) == 1


async def test_an_end_that_nobody_follows_leaves_no_row(bench, two):
    await bench.save(After(pipelines="ONE"))
    await end(bench, "TWO")
    assert await bench.pool.fetchval("SELECT count(*) FROM followed_ends") == 0


async def test_an_end_during_a_pause_starts_nothing_however_late_it_is_heard_of(bench, two):
    await bench.save(After(pipelines="ONE", paused=True))
    await end(bench, "ONE")
    await bench.save(After(pipelines="ONE", paused=False))
    assert await followers(bench) == []


def after(code, *others):
    return one_stage(code, settings=f"after: {{pipelines: [{', '.join(others)}]}}")


def test_a_pipeline_runs_after_another_and_reads_what_ended(api, code, eventually):
    rule = f"after: {{pipelines: {code}A, variables: {{cause: '${{trigger.execution}}'}}}}"
    follower = one_stage(f"{code}B", settings=rule, definition="variables: {cause: {}}")
    api.apply(f"{follower}---\n{one_stage(f'{code}A')}")
    first = api.run(f"{code}A")
    (second,) = eventually(lambda: api.items("/executions", pipeline=f"{code}B"))
    assert (second["trigger"], second["variables"]) == ("after", {"cause": first["id"]})


def test_a_loop_is_refused_by_name_but_an_order_can_be_turned_around(api, code):
    a, b, c = (code + letter for letter in "ABC")
    api.apply("---\n".join([one_stage(a), after(b, a), after(c, b)]))
    loop = f"{a} runs after {c}, which runs after {b}, which runs after {a}"
    assert loop in api.post(f"/pipelines/{a}/after", json={"pipelines": [c]}).json()["detail"]
    (error,) = api.post("/apply", content=after(a, c)).json()["errors"]
    assert (error["line"], loop in error["message"]) == (4, True)
    assert f"{a} runs after {a}" in api.post("/apply", content=after(a, a)).text
    assert api.items(f"/pipelines/{a}/after") == []
    api.apply("---\n".join([after(a, b), one_stage(b, settings="after: []")]))


def test_a_loop_through_a_child_stops_at_once(api, code, eventually):
    child = f"{{name: child, type: run_pipeline, with: {{pipeline: {code}A}}}}"
    api.apply(f"{one_stage(f'{code}A')}---\n{one_stage(f'{code}B', child)}")
    body_of(api.post(f"/pipelines/{code}B/after", json={"pipelines": [f"{code}A"]}))
    api.run(f"{code}A")
    path = f"/pipelines/{code}B/after/default/firings"
    eventually(lambda: len(api.items(path)) > 1)
    stopped, started = api.items(path)
    assert (started["outcome"], stopped["outcome"]) == ("started", "skipped")
    assert f"{code}B > {code}A > {code}B" in stopped["reason"]
