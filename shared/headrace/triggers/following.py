"""Starts the pipelines that run after others."""

from graphlib import CycleError, TopologicalSorter

from headrace.access.pipelines import may_see
from headrace.definition.triggers import After, Result
from headrace.errors import Unauthenticated
from headrace.executions.plans import Plans
from headrace.executions.start import once_for
from headrace.model.states import Status
from headrace.store import followers
from headrace.store.database import Connection, Db
from headrace.store.firings import Firing, add_firings
from headrace.store.followers import End
from headrace.store.guarded import guarded_execution
from headrace.store.pipelines import Pipeline
from headrace.store.triggers import Trigger, lock_trigger, triggers_by_id
from headrace.triggers.firing import Starter

_ENDS_AT_ONCE = 25
_RESULTS: dict[Status, Result] = {
    Status.FINISHED_SUCCESS: "success",
    Status.FINISHED_WARNING: "warning",
    Status.FAILED: "failure",
    Status.CANCELLED: "cancelled",
}


async def find_loop(db: Db) -> list[str]:
    """Pipelines of which each runs after the next, with the first again at the end; or none."""
    try:
        TopologicalSorter(await followers.followed_by_each(db)).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def told_loop(loop: list[str], code: str) -> str:
    """Starting from `code`, which is in it."""
    at = loop.index(code)
    chain = ", which runs after ".join([*loop[at + 1 :], *loop[1 : at + 1]])
    return f"this makes a loop: {code} runs after {chain}"


async def pause_followers(connection: Connection, deleted: Pipeline) -> None:
    """Anyone may follow a pipeline that they may run, so no rule may stand in its owner's way."""
    starter = Starter(connection, Plans())
    reason = f"It runs after {deleted.code}, which was deleted. Change that, then resume it."
    rules = await followers.rules_following(connection, deleted.id)
    for rule in await triggers_by_id(connection, rules):
        await starter.pause(rule, reason)
    await followers.unfollow(connection, deleted.id)


async def _may_hear(starter: Starter, trigger: Trigger[After], end: End) -> bool:
    """An execution that is hidden from the rule's editor leaves no trace in its firings."""
    try:
        editor = await starter.editor_of(trigger)
    except Unauthenticated:
        return False
    return may_see(editor, await guarded_execution(starter.connection, end.execution_id))


async def _hear(starter: Starter, trigger: Trigger[After], end: End) -> Firing:
    rule, pipeline, result = trigger.spec, end.chain[-1], _RESULTS[end.status]
    news = f"{pipeline} ({end.execution_id}) ended with the result {result}"
    # Such a loop goes through a `run_pipeline` job, so no edit of a rule could have seen it.
    if trigger.pipeline in end.chain:
        loop = [*end.chain[end.chain.index(trigger.pipeline) :], trigger.pipeline]
        return Firing(trigger.id, "skipped", f"{news}, but this is a loop: {' > '.join(loop)}.")
    counts = result in rule.result
    ends = await followers.count_end(starter.connection, end, counts=counts)
    if not counts or pipeline not in ends:
        return Firing(trigger.id, "filtered", f"{news}, which does not count.")
    awaited = sorted(code for code in ends if ends[code] is None)
    if awaited and rule.wait_for == "all":
        return Firing(trigger.id, "skipped", f"{news}; still waiting for {', '.join(awaited)}.")
    await followers.forget_ends(starter.connection, trigger.id)
    data = {
        "pipeline": pipeline,
        "execution": str(end.execution_id),
        "origin": end.origin,
        "result": result,
        "executions": {code: str(each) for code, each in ends.items() if each},
        "chain": end.chain,
    }
    return await starter.try_start(trigger, data, once_for("after", trigger.id, end.execution_id))


async def follow_ends(connection: Connection, plans: Plans) -> bool:
    """Says whether more may wait. An end is forgotten in the transaction that acts on it."""
    ends, taken = await followers.take_ends(connection, _ENDS_AT_ONCE)
    starter = Starter(connection, plans)
    for end in ends:
        trigger = await lock_trigger(connection, end.trigger_id)
        if trigger and not trigger.spec.paused and await _may_hear(starter, trigger, end):
            await add_firings(connection, [await _hear(starter, trigger, end)])
    return taken == _ENDS_AT_ONCE
