"""The origins and the conflicts of a pipeline."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from headrace.definition.pipeline import Origin, OriginCode, OriginList, PipelineSettings
from headrace.errors import Conflict, NotFound, nearest
from headrace.model.fields import Code, Strict, parse, shown
from headrace.pipelines import edit
from headrace.pipelines.desk import Desk
from headrace.store.database import Db
from headrace.store.pipelines import Pipeline, get_pipeline, named_in_conflicts_of
from headrace_api.context import Server, SignedIn
from headrace_api.paging import Page, Paging

router = APIRouter(tags=["pipelines"], prefix="/pipelines/{code}")


class OriginEdit(Origin):
    code: OriginCode = ""
    """May be left out: the path gives it."""


class Origins(Strict):
    items: OriginList


class NewConflicts(Strict):
    items: list[Code]


class Conflicts(BaseModel):
    items: list[str]
    """Those that this pipeline declares."""
    declared_by: list[str]
    """Other pipelines that declare a conflict with this one, which binds it just the same."""
    next_cursor: None = None


async def _change(desk: Desk, pipeline: Pipeline, **settings: Any) -> None:
    await edit.change(desk, pipeline, parse(PipelineSettings, settings))


def _place(pipeline: Pipeline, origin: str) -> int | None:
    codes = [each.code.upper() for each in pipeline.origins]
    return codes.index(origin.upper()) if origin.upper() in codes else None


def _existing_place(pipeline: Pipeline, origin: str) -> int:
    if (place := _place(pipeline, origin)) is None:
        hint = nearest(origin, [each.code for each in pipeline.origins])
        raise NotFound(f"The pipeline {pipeline.code} has no origin {shown(origin)}{hint}")
    return place


@router.get("/origins")
async def list_origins(code: str, server: Server, paging: Paging) -> Page[Origin]:
    return paging.slice((await get_pipeline(server.pool, code)).origins)


@router.put("/origins")
async def replace_origins(
    code: str, new: Origins, server: Server, caller: SignedIn
) -> Page[Origin]:
    async with server.desk(caller) as desk:
        await _change(desk, await get_pipeline(desk.connection, code), origins=new.items)
        return Page(items=list((await get_pipeline(desk.connection, code)).origins))


@router.post("/origins", status_code=201)
async def add_origin(code: str, origin: Origin, server: Server, caller: SignedIn) -> Origin:
    """The default origin stays beside the new one."""
    async with server.desk(caller) as desk:
        pipeline = await get_pipeline(desk.connection, code)
        if _place(pipeline, origin.code) is not None:
            raise Conflict(f"The pipeline {pipeline.code} already has the origin {origin.code}.")
        await _change(desk, pipeline, origins=[*pipeline.origins, origin])
    return origin


@router.get("/origins/{origin}")
async def show_origin(code: str, origin: str, server: Server) -> Origin:
    pipeline = await get_pipeline(server.pool, code)
    return pipeline.origins[_existing_place(pipeline, origin)]


@router.put("/origins/{origin}")
async def put_origin(
    code: str, origin: str, given: OriginEdit, server: Server, caller: SignedIn
) -> Origin:
    """Add an origin, or replace the one with this code."""
    new = parse(Origin, {"code": origin} | given.model_dump(exclude_unset=True))
    async with server.desk(caller) as desk:
        pipeline = await get_pipeline(desk.connection, code)
        origins, place = list(pipeline.origins), _place(pipeline, origin)
        place = len(origins) if place is None else place
        await _change(desk, pipeline, origins=[*origins[:place], new, *origins[place + 1 :]])
    return new


@router.delete("/origins/{origin}", status_code=204)
async def delete_origin(code: str, origin: str, server: Server, caller: SignedIn) -> None:
    async with server.desk(caller) as desk:
        pipeline = await get_pipeline(desk.connection, code)
        origins = list(pipeline.origins)
        del origins[_existing_place(pipeline, origin)]
        if not origins:
            raise Conflict("A pipeline needs an origin; add another before you delete this one.")
        await _change(desk, pipeline, origins=origins)


async def _conflicts(db: Db, code: str) -> Conflicts:
    pipeline = await get_pipeline(db, code)
    others = await named_in_conflicts_of(db, pipeline.id)
    return Conflicts(items=pipeline.settings.conflicts, declared_by=others)


@router.get("/conflicts")
async def list_conflicts(code: str, server: Server) -> Conflicts:
    return await _conflicts(server.pool, code)


@router.put("/conflicts")
async def replace_conflicts(
    code: str, new: NewConflicts, server: Server, caller: SignedIn
) -> Conflicts:
    async with server.desk(caller) as desk:
        await _change(desk, await get_pipeline(desk.connection, code), conflicts=new.items)
        return await _conflicts(desk.connection, code)
