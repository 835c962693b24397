import asyncio
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from headrace.access import pipelines as rules
from headrace.access.caller import Caller, Grant, Permission
from headrace.definition.pipeline import PipelineSettings
from headrace.store import pipelines as stored
from headrace.store import users, versions, visibility
from headrace.store.built import fetch
from headrace.store.database import open_pool
from headrace.store.guarded import GUARD_COLUMNS, guarded, guarded_execution
from headrace.store.schema.executions import executions
from headrace.store.schema.pipelines import pipelines

CODES = ["One", "TWO"]
ORIGINS = ["FR", "fr", "NO", "One", "Aß", "ASS", "Aé", "AÉ"]
locations = st.sampled_from([None, "north", "North"])
origin_lists = st.lists(
    st.fixed_dictionaries({"code": st.sampled_from(ORIGINS), "restricted": st.booleans()}),
    max_size=3,
    unique_by=lambda origin: origin["code"].upper(),
)
pipeline_settings = st.fixed_dictionaries(
    {
        "visibility": st.sampled_from(["private", "public_read_only", "public"]),
        "location": locations,
        "origins": origin_lists,
    }
)
targets = st.sampled_from(
    [None, *(f"{code}/{origin}" for code in ("one", "TWO") for origin in [*ORIGINS, "*"])]
)
permissions = st.sampled_from([Permission.LOAD_ORIGIN] * 4 + [Permission.PIPELINE_MANAGE])
grant_lists = st.lists(st.builds(Grant, permissions, targets, locations), max_size=4)


async def _fill(pool):
    """Two pipelines with an owner each, and an execution of every origin, listed or not."""
    people = [await users.add_user(pool, name, []) for name in ("first", "second", "third")]
    for code, owner in zip(CODES, people, strict=False):
        await stored.add_pipeline(pool, code, owner.id, PipelineSettings(title=code), "")
        pipeline = await stored.get_pipeline(pool, code)
        await versions.add_version(pool, pipeline.id, "", "{}", "", owner.id)
    for origin in ORIGINS:
        for pipeline in (await stored.find_pipelines(pool, CODES)).values():
            await pool.execute(
                """
                INSERT INTO executions (id, pipeline_id, version_id, origin, mode, trigger,
                    trigger_data, variables, files, executed_by, is_cleanup, ancestors, priority,
                    status, queued, scheduled_for)
                VALUES ($1, $2, $3, $4, 'run', 'request', '{}', '{}', '{}', $5, false, '{}', 0,
                    'SCHEDULED', true, now())
                """,
                *(uuid4(), pipeline.id, pipeline.version_id, origin, people[2].id),
            )
    return people


@pytest.fixture
def world(database_url):
    with asyncio.Runner() as runner:
        pool = runner.run(open_pool(database_url, size=1))
        yield runner, pool, runner.run(_fill(pool))
        runner.run(pool.close())


async def _compare(pool, caller, all_settings):
    for code, values in zip(CODES, all_settings, strict=True):
        origins = PipelineSettings.model_validate(values).model_dump(mode="json")["origins"]
        await pool.execute(
            "UPDATE pipelines SET visibility = $2, location = $3, origins = $4 WHERE code = $1",
            *(code, values["visibility"], values["location"], origins),
        )

    async def listed(column, condition):
        return {row[0] for row in await fetch(pool, select(column).where(condition))}

    both = (await stored.find_pipelines(pool, CODES)).values()
    viewable = {each.code for each in both if rules.may_view(caller, each)}
    assert await listed(pipelines.c.code, visibility.viewable_pipelines(caller)) == viewable
    runnable = {each.code for each in both if rules.visible_origins(caller, each)}
    assert await listed(pipelines.c.code, visibility.runnable_pipelines(caller)) == runnable
    rows = await pool.fetch(
        f"SELECT e.id, {GUARD_COLUMNS} FROM executions e JOIN pipelines p ON p.id = e.pipeline_id"
    )
    assert await guarded_execution(pool, rows[0]["id"]) == guarded(rows[0])
    seen = {row["id"] for row in rows if rules.may_see(caller, guarded(row))}
    assert await listed(executions.c.id, visibility.visible_executions(caller)) == seen
    other = executions.alias("other")
    joined = other.c.pipeline_id == pipelines.c.id
    assert await listed(other.c.id, joined & visibility.visible_executions(caller, other)) == seen


@settings(max_examples=100, suppress_health_check=list(HealthCheck))
@given(
    st.tuples(pipeline_settings, pipeline_settings),
    st.integers(0, 2),
    st.sampled_from([("loader",)] * 9 + [("admin",)]),
    grant_lists,
)
def test_lists_and_single_reads_agree_on_what_is_visible(world, both, who, roles, grants):
    runner, pool, people = world
    caller = Caller(people[who].id, people[who].name, roles, tuple(grants))
    runner.run(_compare(pool, caller, both))
