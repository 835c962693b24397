"""Starts a trigger's execution as its last editor, and says what became of it."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from headrace.access.caller import Caller, Permission
from headrace.access.pipelines import may_run
from headrace.access.rules import lacking
from headrace.accounts import audit
from headrace.definition.triggers import TriggerSpec
from headrace.errors import Conflict, Forbidden, HeadraceError, Unauthenticated
from headrace.executions import notices
from headrace.executions.plans import Plans
from headrace.executions.start import ExecutionRequest, Order, start
from headrace.logs import log
from headrace.store import firings, schedules, triggers
from headrace.store.database import LOST_RACES, OUTAGES, Connection
from headrace.store.executions import Once
from headrace.store.firings import Firing
from headrace.store.pipelines import Pipeline, get_pipeline
from headrace.store.triggers import Trigger
from headrace.store.users import get_caller


def order_for(pipeline: Pipeline, spec: TriggerSpec, caller: Caller) -> Order:
    return Order(
        pipeline=pipeline,
        caller=caller,
        request=ExecutionRequest(origin=spec.origin, priority=spec.priority),
        trigger=spec.kind,
        trigger_data={"name": spec.name},
        written_variables=spec.variables,
    )


def _disabled(trigger: Trigger[TriggerSpec]) -> str:
    return (
        f"It acts as its last editor, {trigger.editor}, who is disabled. "
        "Resume it, and it will act as you."
    )


class Starter:
    """For one transaction, in which it reads each pipeline and each editor once."""

    def __init__(self, connection: Connection, plans: Plans) -> None:
        self.connection = connection
        self._plans = plans
        self._pipelines: dict[str, Pipeline] = {}
        self._callers: dict[int, Caller] = {}
        self.paused: set[int] = set()
        self._failing: set[int] = set()

    async def pipeline_of(self, trigger: Trigger[TriggerSpec]) -> Pipeline:
        code = trigger.pipeline
        if code not in self._pipelines:
            self._pipelines[code] = await get_pipeline(self.connection, code)
        return self._pipelines[code]

    async def editor_of(self, trigger: Trigger[TriggerSpec]) -> Caller:
        user_id = trigger.editor_id
        if user_id not in self._callers:
            self._callers[user_id] = await get_caller(self.connection, user_id)
        return self._callers[user_id]

    async def _tell_owner(self, trigger: Trigger[TriggerSpec], news: str, text: str) -> None:
        owner_id, spec = (await self.pipeline_of(trigger)).owner_id, trigger.spec
        subject = f"The {spec.noun} {spec.name} of {trigger.pipeline} {news}"
        await notices.notify_user(self.connection, owner_id, subject, text)

    async def pause(self, trigger: Trigger[TriggerSpec], reason: str) -> None:
        """For a fault that no later firing would be spared."""
        self.paused.add(trigger.id)
        if await triggers.pause(self.connection, trigger.id, reason):
            spec = trigger.spec
            details = {"name": spec.name, "reason": reason}
            await audit.record(
                self.connection, None, f"{spec.kind}.pause", trigger.pipeline, details
            )
            await self._tell_owner(trigger, "was paused", reason)

    async def start(
        self,
        trigger: Trigger[TriggerSpec],
        data: dict[str, Any],
        once: Once | None,
        tick: datetime | None = None,
    ) -> Firing:
        """Raises the reason why it cannot."""
        try:
            caller = await self.editor_of(trigger)
        except Unauthenticated:
            reason = _disabled(trigger)
            await self.pause(trigger, reason)
            raise Conflict(reason) from None
        pipeline, origin = await self.pipeline_of(trigger), trigger.spec.origin
        # Its owner reads this, to whom "there is no such pipeline" would make no sense.
        if origin and not may_run(caller, pipeline, origin):
            refusal = lacking(caller, Permission.LOAD_ORIGIN, f"{pipeline.code}/{origin}")
            raise Forbidden(f"It acts as its last editor, and {refusal}")
        order = order_for(pipeline, trigger.spec, caller)
        order = replace(
            order, trigger_data=order.trigger_data | data, once=once, scheduled_for=tick
        )
        async with self.connection.transaction():
            started = await start(self.connection, self._plans, order)
        outcome: firings.Outcome = "started" if started == order.id else "duplicate"
        return Firing(trigger.id, outcome, execution_id=started, tick=tick)

    async def try_start(
        self,
        trigger: Trigger[TriggerSpec],
        data: dict[str, Any],
        once: Once,
        tick: datetime | None = None,
    ) -> Firing:
        """No fault of one trigger stops another. The owner hears of the first in a row."""
        try:
            return await self.start(trigger, data, once, tick)
        except (*OUTAGES, *LOST_RACES):
            raise
        except HeadraceError as error:
            reason = str(error)
        except Exception as error:
            log.exception("firing failed", pipeline=trigger.pipeline, trigger=trigger.spec.name)
            reason = f"The execution could not be made: {error!a}"
        told = trigger.id in self._failing or trigger.id in self.paused
        if not (told or await firings.was_failing(self.connection, trigger.id)):
            await self._tell_owner(trigger, "could not start an execution", reason)
        self._failing.add(trigger.id)
        return Firing(trigger.id, "error", reason, tick=tick)


async def pause_triggers_of(connection: Connection, user_id: int) -> None:
    """In the transaction that disables the user."""
    starter = Starter(connection, Plans())
    for trigger in await triggers.acting_as(connection, user_id):
        await starter.pause(trigger, _disabled(trigger))
        await schedules.drop_queue(connection, trigger.id)
