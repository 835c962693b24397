"""The rules of `access.pipelines` as conditions for lists. A test holds the two together."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    FromClause,
    Text,
    and_,
    any_,
    case,
    column,
    exists,
    false,
    func,
    literal,
    or_,
    select,
    true,
)
from sqlalchemy.dialects.postgresql import JSONB

from headrace.access.caller import Caller, Permission, folded
from headrace.access.pipelines import EVERY_ORIGIN
from headrace.store.built import fetch
from headrace.store.database import Db
from headrace.store.schema.executions import executions
from headrace.store.schema.pipelines import pipelines

Condition = ColumnElement[bool]


def _folded(text: ColumnElement[Any]) -> ColumnElement[str]:
    return func.upper(text.collate("C"), type_=Text)


def _holds_origin(caller: Caller, pipeline: FromClause, origin: ColumnElement[Any]) -> Condition:
    by_location: dict[str | None, list[str | None]] = defaultdict(list)
    for grant in caller.grants:
        if grant.permission is Permission.LOAD_ORIGIN:
            by_location[grant.location].append(grant.target and folded(grant.target))
    prefix = _folded(pipeline.c.code) + "/"
    conditions = []
    for location, targets in by_location.items():
        listed = literal(targets, ARRAY(Text))
        named = or_(prefix + _folded(origin) == any_(listed), prefix + EVERY_ORIGIN == any_(listed))
        here = true() if location is None else pipeline.c.location.is_not_distinct_from(location)
        conditions.append(here if None in targets else and_(here, named))
    return or_(false(), *conditions)


def _any_origin(
    pipeline: FromClause, test: Callable[[ColumnElement[Any], Condition], Condition]
) -> Condition:
    """`test` takes an origin's code, and whether it is open: not restricted."""
    listed = func.jsonb_array_elements(pipeline.c.origins).table_valued(column("value", JSONB))
    is_open = listed.c.value["restricted"].astext.is_distinct_from("true")
    found = exists().select_from(listed).where(test(listed.c.value["code"].astext, is_open))
    return case(
        (func.jsonb_array_length(pipeline.c.origins) == 0, test(pipeline.c.code, true())),
        else_=found.correlate_except(listed),
    )


def viewable_pipelines(caller: Caller) -> Condition:
    """Over `pipelines`: `may_view`."""
    if caller.is_admin:
        return true()
    return or_(pipelines.c.owner_id == caller.id, pipelines.c.visibility != "private")


def runnable_pipelines(caller: Caller) -> Condition:
    """Over `pipelines`: there are `visible_origins`."""
    if caller.is_admin:
        return true()

    def runnable(origin: ColumnElement[Any], is_open: Condition) -> Condition:
        shared = and_(is_open, pipelines.c.visibility != "private")
        return or_(shared, _holds_origin(caller, pipelines, origin))

    return or_(pipelines.c.owner_id == caller.id, _any_origin(pipelines, runnable))


def visible_executions(caller: Caller, of: FromClause = executions) -> Condition:
    """Over `executions`, or an alias of it: `may_see`. The query need not join `pipelines`."""
    if caller.is_admin:
        return true()
    own = pipelines.alias()
    listed_open = _any_origin(
        own, lambda origin, is_open: and_(is_open, _folded(origin) == _folded(of.c.origin))
    )
    may_see = or_(
        own.c.owner_id == caller.id,
        _holds_origin(caller, own, of.c.origin),
        and_(own.c.visibility != "private", listed_open),
    )
    return exists().where(own.c.id == of.c.pipeline_id, may_see).correlate_except(own)


async def runnable_codes(db: Db, caller: Caller, first: str, limit: int) -> list[str]:
    """Of published pipelines, in upper case and in order."""
    p, code = pipelines.c, _folded(pipelines.c.code)
    live = (p.deleted_at.is_(None), p.version.is_not(None))
    query = select(code).where(*live, code >= first, runnable_pipelines(caller))
    return [row[0] for row in await fetch(db, query.order_by(code).limit(limit))]
