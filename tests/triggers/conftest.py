import json
from dataclasses import dataclass
from datetime import timedelta

import pytest

from headrace.definition.pipeline import PipelineSettings
from headrace.executions.finish import finish
from headrace.executions.plans import Plans
from headrace.model.reports import Ending
from headrace.model.states import Status
from headrace.settings import Settings
from headrace.store import firings, pipelines, triggers, versions
from headrace.store.news import News
from headrace.store.users import get_caller
from headrace.triggers.editing import TriggerEditor
from headrace.triggers.ticking import fire_due


@dataclass
class Bench:
    """A database with no service on it, on which a test says what time it is."""

    pool: object
    owner: int
    plans: Plans

    async def publish(self, code, **definition):
        pipeline = await pipelines.get_pipeline(self.pool, code)
        job = {"name": "hello", "type": "log", "with": {"message": "Hello"}}
        body = json.dumps({"stages": [{"name": "main", "jobs": [job]}], **definition})
        await versions.add_version(self.pool, pipeline.id, body, body, "", self.owner)

    async def pipeline(self, code):
        await pipelines.add_pipeline(self.pool, code, self.owner, PipelineSettings(title=code), "")
        await self.publish(code)

    async def save(self, spec, code="MAIN", user=None):
        async with self.pool.acquire() as db, db.transaction():
            pipeline = await pipelines.get_pipeline(db, code)
            caller = await get_caller(db, user or self.owner)
            old = await triggers.find_trigger(db, pipeline, type(spec), spec.name)
            await TriggerEditor(db, caller, self.plans, Settings(), pipeline).save(spec, old)
        return await self.read(spec, code)

    async def read(self, spec, code="MAIN"):
        pipeline = await pipelines.get_pipeline(self.pool, code)
        return await triggers.get_trigger(self.pool, pipeline, type(spec), spec.name)

    async def tick(self, now):
        while True:
            async with self.pool.acquire() as db, db.transaction():
                if not await fire_due(db, self.plans, now, now - timedelta(seconds=2)):
                    return

    async def end_all(self, status=Status.FINISHED_SUCCESS):
        async with self.pool.acquire() as db, db.transaction():
            await finish(db, {row["id"]: Ending(status) for row in await self.executions()}, News())

    async def executions(self):
        return await self.pool.fetch("SELECT * FROM executions ORDER BY id")

    async def firings(self, trigger):
        return (await firings.list_firings(self.pool, trigger.id, None, 1000))[::-1]

    async def outcomes(self, trigger):
        return [firing["outcome"] for firing in await self.firings(trigger)]

    async def add_user(self, name):
        query = "INSERT INTO users (name, email, roles) VALUES ($1, $2, '{admin}') RETURNING id"
        return await self.pool.fetchval(query, name, f"{name}@example.org")


@pytest.fixture
async def bench(pool):
    made = Bench(pool, 0, Plans())
    made.owner = await made.add_user("owner")
    await made.pipeline("MAIN")
    return made
