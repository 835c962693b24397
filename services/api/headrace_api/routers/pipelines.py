"""Pipelines and their settings."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from asyncpg import Record
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from headrace.definition.notify import Notify
from headrace.definition.pipeline import Origin, PipelineSettings, Title
from headrace.errors import Invalid, nearest
from headrace.model.fields import Code, Strict, Text, shown
from headrace.model.states import Status
from headrace.pipelines import edit
from headrace.pipelines.export import export
from headrace.store import pipeline_lists
from headrace.store.database import Db
from headrace.store.pipeline_lists import SORTS, PipelineFilter
from headrace.store.pipelines import Pipeline, find_pipelines, get_pipeline
from headrace_api.context import Server, SignedIn
from headrace_api.paging import Page, Paging

router = APIRouter(tags=["pipelines"], prefix="/pipelines")


class LastRun(BaseModel):
    id: UUID
    origin: str
    status: Status
    started_at: datetime | None
    finished_at: datetime | None
    duration: float | None
    """In seconds."""


class PipelineView(BaseModel):
    code: str
    title: str
    description: str
    tags: list[str]
    type: str
    visibility: str
    location: str | None
    pool: str
    origins: list[Origin]
    conflicts: list[str]
    notify: list[Notify]
    owner: str
    version: int | None
    created_at: datetime
    updated_at: datetime
    last_run: LastRun | None


class NewPipeline(PipelineSettings):
    code: Code
    source: Text | None = None
    """The first draft."""


class CopyRequest(Strict):
    code: Code | None = None
    """A free one is chosen, unless given."""
    title: Title | None = None


def _view(pipeline: Pipeline, row: Record) -> PipelineView:
    return PipelineView(
        **dict(pipeline.settings) | {"origins": pipeline.origins},
        **{name: row[name] for name in ("code", "owner", "created_at", "updated_at")},
        version=pipeline.version,
        last_run=LastRun(**row) if row["id"] else None,
    )


async def _show(db: Db, code: str) -> PipelineView:
    pipeline = await get_pipeline(db, code)
    (row,) = await pipeline_lists.list_pipelines(db, PipelineFilter(code=code), "code", None, 1)
    return _view(pipeline, row)


@router.get("")
async def list_pipelines(
    server: Server,
    paging: Paging,
    q: Annotated[str | None, Query(description="In the code, title or description.")] = None,
    tag: Annotated[list[str] | None, Query(description="Has all of these.")] = None,
    type: Literal["normal", "flow"] | None = None,
    visibility: Literal["private", "public_read_only", "public"] | None = None,
    location: str | None = None,
    owner: str | None = None,
    status: Annotated[Status | None, Query(description="Of the last run.")] = None,
    sort: Annotated[str, Query(description=f"{', '.join(SORTS)}; - in front reverses.")] = "code",
) -> Page[PipelineView]:
    if sort.removeprefix("-") not in SORTS:
        raise Invalid(f"Cannot sort by {shown(sort)}{nearest(sort.removeprefix('-'), SORTS)}")
    wanted = PipelineFilter(None, q, tag or (), type, visibility, location, owner, status)
    after = paging.after(tuple[str, str])
    async with server.pool.acquire() as db, db.transaction(isolation="repeatable_read"):
        rows = await pipeline_lists.list_pipelines(db, wanted, sort, after, paging.fetch)
        found = await find_pipelines(db, [row["code"] for row in rows])
    return paging.page(
        rows,
        key=lambda row: (row["sort_key"], row["code"]),
        item=lambda row: _view(found[row["code"].upper()], row),
    )


@router.post("", status_code=201)
async def create_pipeline(new: NewPipeline, server: Server, caller: SignedIn) -> PipelineView:
    """A new pipeline has a draft, and can run once that is published."""
    async with server.desk(caller) as desk:
        await edit.create(desk, new.code, new, new.source)
        return await _show(desk.connection, new.code)


@router.get("/{code}")
async def show_pipeline(code: str, server: Server) -> PipelineView:
    async with server.pool.acquire() as db, db.transaction(isolation="repeatable_read"):
        return await _show(db, code)


@router.patch("/{code}")
async def edit_pipeline(
    code: str, changes: PipelineSettings, server: Server, caller: SignedIn
) -> PipelineView:
    """Change the settings that are given, and keep the others."""
    async with server.desk(caller) as desk:
        await edit.change(desk, await get_pipeline(desk.connection, code), changes)
        return await _show(desk.connection, code)


@router.delete("/{code}", status_code=204)
async def delete_pipeline(code: str, server: Server, caller: SignedIn) -> None:
    """Its executions and loaded rows stay, and its triggers go.

    It is refused while an execution is unfinished, or another pipeline runs after it.
    """
    async with server.desk(caller) as desk:
        await edit.delete(desk, await get_pipeline(desk.connection, code))


@router.post("/{code}/copy", status_code=201)
async def copy_pipeline(
    code: str, server: Server, caller: SignedIn, request: CopyRequest = CopyRequest()
) -> PipelineView:
    """Make a private draft of the current version. It has no triggers."""
    async with server.desk(caller) as desk:
        original = await get_pipeline(desk.connection, code)
        return await _show(
            desk.connection, await edit.copy(desk, original, request.code, request.title)
        )


class YamlResponse(Response):
    media_type = "application/yaml"


@router.get("/{code}/export", response_class=YamlResponse)
async def export_pipeline(
    code: str,
    server: Server,
    tables: Annotated[bool, Query(description="Include the tables that it uses.")] = True,
) -> str:
    """The pipeline as a manifest."""
    pipeline = await get_pipeline(server.pool, code)
    return await export(server.pool, server.plans, server.sandbox, pipeline, with_tables=tables)
