"""Who may see and change whose trigger. Whoever may run an origin may add one for it."""

from typing import Any

from headrace.access.caller import Caller
from headrace.access.pipelines import may_edit, may_run, owns
from headrace.definition.triggers import After
from headrace.errors import Forbidden
from headrace.store import triggers
from headrace.store.database import Db
from headrace.store.pipelines import Pipeline
from headrace.store.triggers import S, Trigger
from headrace.store.visibility import known_codes
from headrace.triggers.following import find_loop


def _followed(trigger: Trigger[Any]) -> set[str]:
    return set(trigger.spec.pipelines) if isinstance(trigger.spec, After) else set()


async def _visible(
    db: Db, caller: Caller, pipeline: Pipeline, stored: list[Trigger[Any]]
) -> list[Trigger[Any]]:
    if owns(caller, pipeline):
        return stored
    known = await known_codes(db, caller, {code for each in stored for code in _followed(each)})
    return [
        each
        for each in stored
        if may_run(caller, pipeline, each.spec.origin)
        and (each.editor_id == caller.id or _followed(each).issubset(known))
    ]


async def visible_triggers(db: Db, caller: Caller, pipeline: Pipeline) -> list[Trigger[Any]]:
    """Those of the origins that the caller may run, but none that names a hidden pipeline."""
    return await _visible(db, caller, pipeline, await triggers.triggers_of(db, pipeline.id))


async def visible_trigger(
    db: Db, caller: Caller, pipeline: Pipeline, kind: type[S], name: str
) -> Trigger[S]:
    trigger = await triggers.get_trigger(db, pipeline, kind, name)
    if not await _visible(db, caller, pipeline, [trigger]):
        raise triggers.no_trigger(pipeline, kind, name)
    return trigger


async def visible_loop(db: Db, caller: Caller) -> list[str]:
    """`find_loop`, without the codes that are hidden from the caller."""
    loop = await find_loop(db)
    known = await known_codes(db, caller, loop)
    return [code if code in known else "a hidden pipeline" for code in loop]


def require_charge(caller: Caller, pipeline: Pipeline, trigger: Trigger[Any]) -> None:
    """To change a visible trigger, or to read what it was sent."""
    if trigger.editor_id != caller.id and not may_edit(caller, pipeline):
        raise Forbidden(
            f"The {trigger.spec.noun} {trigger.spec.name} is for {trigger.editor} and for those "
            f"who may edit {pipeline.code}, such as its owner or an admin; ask one of them."
        )
