"""The plans of published versions, kept in memory since a version never changes."""

import asyncio

from headrace.definition.schema import Definition
from headrace.jobs.catalogue import catalogue
from headrace.model.fields import parse
from headrace.model.scalars import load_spelled
from headrace.planning.plan import Plan
from headrace.store.database import Db
from headrace.store.versions import get_body

_KEPT = 256


def _plan(body: str) -> Plan:
    return Plan(parse(Definition, load_spelled(body)), catalogue())


class Plans:
    def __init__(self) -> None:
        self._kept: dict[int, Plan] = {}

    async def get(self, db: Db, version_id: int) -> Plan:
        plan = self._kept.pop(version_id, None)
        if plan is None:
            plan = await asyncio.to_thread(_plan, await get_body(db, version_id))
        self._kept[version_id] = plan
        if len(self._kept) > _KEPT:
            del self._kept[next(iter(self._kept))]
        return plan
