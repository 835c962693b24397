"""Lists of pipelines, each with its last run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from asyncpg import Record
from sqlalchemy import ColumnElement, Text, func, literal, or_, select, true, tuple_

from headrace.model.states import Status
from headrace.store.built import fetch
from headrace.store.database import Db
from headrace.store.schema.accounts import users
from headrace.store.schema.executions import executions
from headrace.store.schema.pipelines import pipelines

_LAST = (
    select(executions)
    .where(executions.c.pipeline_id == pipelines.c.id)
    .order_by(executions.c.id.desc())
    .limit(1)
    .lateral("last")
)
_DURATION = func.date_part("epoch", _LAST.c.finished_at - _LAST.c.started_at)


def _sortable(number: ColumnElement[Any]) -> ColumnElement[str]:
    """As text, so that one kind of cursor serves every order."""
    return func.to_char(number, "FM000000000000.000000")


SORTS: dict[str, ColumnElement[Any]] = {
    "code": func.upper(pipelines.c.code),
    "title": func.lower(pipelines.c.title),
    "created_at": _sortable(func.date_part("epoch", pipelines.c.created_at)),
    "updated_at": _sortable(func.date_part("epoch", pipelines.c.updated_at)),
    "last_run": _sortable(func.date_part("epoch", _LAST.c.created_at)),
    "last_duration": _sortable(_DURATION),
    "last_status": _LAST.c.status,
}


@dataclass(frozen=True, slots=True)
class PipelineFilter:
    code: str | None = None
    text: str | None = None
    tags: Sequence[str] = ()
    type: str | None = None
    visibility: str | None = None
    location: str | None = None
    owner: str | None = None
    last_status: Status | None = None


def _conditions(wanted: PipelineFilter) -> list[ColumnElement[bool]]:
    p = pipelines.c
    exact = {
        func.upper(p.code): wanted.code and wanted.code.upper(),
        p.type: wanted.type,
        p.visibility: wanted.visibility,
        p.location: wanted.location,
        users.c.name: wanted.owner,
        _LAST.c.status: wanted.last_status,
    }
    conditions = [column == value for column, value in exact.items() if value is not None]
    if wanted.text:
        searched = (p.code, p.title, p.description)
        conditions.append(or_(*(c.icontains(wanted.text, autoescape=True) for c in searched)))
    conditions += [literal(tag, Text) == func.any(p.tags) for tag in wanted.tags]
    return [p.deleted_at.is_(None), *conditions]


async def list_pipelines(
    db: Db, wanted: PipelineFilter, sort: str, after: tuple[str, str] | None, limit: int
) -> list[Record]:
    """`sort` is a key of `SORTS`, after a `-` for descending. A row's key is `sort_key`, `code`."""
    descending = sort.startswith("-")
    keys = (func.coalesce(SORTS[sort.removeprefix("-")], ""), pipelines.c.code)
    query = (
        select(
            *pipelines.c["code", "created_at", "updated_at"],
            users.c.name.label("owner"),
            keys[0].label("sort_key"),
            _DURATION.label("duration"),
            *_LAST.c["id", "origin", "status", "started_at", "finished_at"],
        )
        .select_from(
            pipelines.join(users, users.c.id == pipelines.c.owner_id).outerjoin(_LAST, true())
        )
        .where(*_conditions(wanted))
        .order_by(*(key.desc() if descending else key for key in keys))
        .limit(limit)
    )
    if after:
        query = query.where(tuple_(*keys) < after if descending else tuple_(*keys) > after)
    return await fetch(db, query)
