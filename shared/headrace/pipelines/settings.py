"""A pipeline's settings as a caller sees them, and what it takes to change them."""

from collections.abc import Collection
from typing import Any

from headrace.access import pipelines as rules
from headrace.access.caller import Caller, folded
from headrace.accounts import audit
from headrace.definition.pipeline import PipelineSettings
from headrace.definition.switches import origin_problems
from headrace.errors import Problem, nearest
from headrace.model.fields import shown
from headrace.pipelines.desk import Desk
from headrace.store import pipelines, signals, users
from headrace.store.pipelines import Pipeline
from headrace.store.visibility import known_codes


def as_seen(caller: Caller, pipeline: Pipeline, known: Collection[str]) -> PipelineSettings:
    """`known` is the `known_codes` among its conflicts."""
    settings = pipeline.settings
    seen = {
        "origins": rules.visible_origins(caller, pipeline) if settings.origins else [],
        "conflicts": [code for code in settings.conflicts if code in known],
        # A rule may name a hidden origin, and its URL is often a credential.
        "notify": settings.notify if rules.owns(caller, pipeline) else [],
    }
    return settings.model_copy(update=seen)


async def changed(desk: Desk, pipeline: Pipeline, edit: PipelineSettings) -> PipelineSettings:
    """The settings after an edit that the caller may make. What is hidden from them stays."""
    old, new = pipeline.settings, pipeline.settings.changed_by(edit)
    known = await known_codes(desk.connection, desk.caller, old.conflicts)
    seen, named = as_seen(desk.caller, pipeline, known), set(map(folded, new.conflicts))
    hidden = [code for code in old.conflicts if code not in known and folded(code) not in named]
    kept = {
        "origins": old.origins if new.origins == seen.origins else new.origins,
        "notify": old.notify if new.notify == seen.notify else new.notify,
        "conflicts": [*new.conflicts, *hidden],
    }
    new = new.model_copy(update=kept)
    rules.require_settings(desk.caller, pipeline, new)
    return new


async def name_problems(
    desk: Desk, code: str, old: Pipeline | None, new: PipelineSettings, coming: Collection[str] = ()
) -> list[Problem]:
    """Of the pipelines, origins and user that `new` names. `coming` are being created with it."""
    connection, problems = desk.connection, []
    if added := rules.added_conflicts(old.settings if old else None, new):
        codes = [*await known_codes(connection, desk.caller), *coming]
        unknown = added - set(map(folded, codes))
        problems += [
            Problem(f"unknown pipeline {name!r}{nearest(name, codes)}", ("conflicts", at))
            for at, name in enumerate(new.conflicts)
            if folded(name) in unknown
        ]
        for other in (await pipelines.find_pipelines(connection, list(added - unknown))).values():
            rules.require_conflict(desk.caller, other)
    origins = [origin.code for origin in new.origins] or [code]
    for at, rule in enumerate(new.notify):
        problems += [
            p.under("notify", at, "origins") for p in origin_problems(rule.origins, origins)
        ]
    if new.run_as is not None:
        user = await users.find_user(connection, new.run_as)
        if user is None or user.name != new.run_as:
            hint = f"; did you mean {user.name!r}?" if user else ""
            problems.append(Problem(f"there is no user {shown(new.run_as)}{hint}", ("run_as",)))
    return problems


def _logged(settings: PipelineSettings, names: Collection[str]) -> dict[str, Any]:
    """Only the values that bear on access: others may hold a credential."""
    values = settings.model_dump(include={"visibility", "location", "run_as", "conflicts"})
    values["origins"] = [o.model_dump(include={"code", "restricted"}) for o in settings.origins]
    return {name: values[name] for name in names if name in values}


async def add_pipeline(desk: Desk, code: str, settings: PipelineSettings, source: str) -> int:
    connection, caller = desk.connection, desk.caller
    details = _logged(settings, PipelineSettings.model_fields)
    await audit.record(connection, caller, "pipeline.create", code, details)
    return await pipelines.add_pipeline(connection, code, caller.id, settings, source)


def _comparable(settings: PipelineSettings) -> dict[str, Any]:
    return settings.model_dump(mode="json") | {"conflicts": set(map(folded, settings.conflicts))}


async def store_settings(desk: Desk, pipeline: Pipeline, settings: PipelineSettings) -> None:
    connection, before, after = (
        desk.connection,
        _comparable(pipeline.settings),
        _comparable(settings),
    )
    if not (names := [name for name in after if after[name] != before[name]]):
        return
    await pipelines.set_settings(connection, pipeline.id, settings)
    await pipelines.set_conflicts(connection, pipeline.id, settings.conflicts)
    details = {"changed": names, **_logged(settings, names)}
    await audit.record(connection, desk.caller, "pipeline.update", pipeline.code, details)
    # Its pool or its conflicts may no longer hold an execution back.
    await signals.send(connection, (signals.SCHEDULER, [signals.FREED]))
