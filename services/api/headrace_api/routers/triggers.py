"""The schedules, webhooks and `after` rules of a pipeline, which all have the same routes."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Body

from headrace.access.caller import Caller
from headrace.definition.triggers import After, Schedule, TriggerSpec, Webhook
from headrace.errors import Conflict
from headrace.model.fields import Duration, Strict, parse
from headrace.store import firings, triggers
from headrace.store.pipelines import Pipeline, get_pipeline
from headrace.store.triggers import Trigger
from headrace.triggers.editing import TriggerEditor, patched
from headrace_api.context import Parts, Server, SignedIn
from headrace_api.paging import Page, Paging
from headrace_api.trigger_views import (
    AfterView,
    FiringView,
    HookUrls,
    NewWebhookView,
    ScheduleView,
    TriggerView,
    UrlOf,
    WebhookView,
    view_of,
)

router = APIRouter(tags=["triggers"], prefix="/pipelines/{code}")

Fields = Annotated[dict[str, Any], Body(description="The same fields as a new one has.")]


class Rotation(Strict):
    overlap: Duration = 0
    """How long the old secret stays good beside the new one."""


async def _to_view(server: Parts, caller: Caller, code: str) -> Pipeline:
    """Every route here that reads comes by its pipeline this way."""
    return await get_pipeline(server.pool, code)


@asynccontextmanager
async def _to_edit(server: Parts, caller: Caller, code: str) -> AsyncIterator[TriggerEditor]:
    """Every route here that writes comes by its pipeline this way."""
    async with server.desk(caller) as desk:
        yield desk.triggers_of(await get_pipeline(desk.connection, code))


async def _get(editor: TriggerEditor, kind: type[TriggerSpec], name: str) -> Trigger[Any]:
    return await triggers.get_trigger(editor.connection, editor.pipeline, kind, name)


async def _save(
    editor: TriggerEditor, spec: TriggerSpec, old: Trigger[Any] | None, urls: UrlOf
) -> TriggerView:
    taken = await triggers.find_trigger(editor.connection, editor.pipeline, type(spec), spec.name)
    if taken and not (old and old.id == taken.id):
        raise Conflict(
            f"The pipeline {editor.pipeline.code} already has the {spec.noun} {taken.spec.name}; "
            "change that one, or choose another name."
        )
    secret = await editor.save(spec, old)
    return view_of(await _get(editor, type(spec), spec.name), urls, secret)


def _add_routes(kind: Any, view: Any, new_view: Any, page: Any, history: str) -> None:
    def route(
        method: str, path: str, verb: str, model: Any, status: int = 200
    ) -> Callable[..., Any]:
        return router.api_route(
            f"/{kind.key}{path}",
            methods=[method],
            name=f"{verb}_{kind.kind}",
            response_model=model,
            status_code=status,
        )

    async def change(
        server: Parts, caller: Caller, code: str, name: str, changes: Fields, urls: UrlOf
    ) -> TriggerView:
        async with _to_edit(server, caller, code) as editor:
            old = await _get(editor, kind, name)
            return await _save(editor, patched(old.spec, changes), old, urls)

    @route("GET", "", "list_each", page)
    async def list_all(
        code: str, server: Server, caller: SignedIn, paging: Paging, urls: HookUrls
    ) -> Any:
        pipeline, after = await _to_view(server, caller, code), paging.after(int)
        found = await triggers.list_triggers(server.pool, kind, pipeline.id, after, paging.fetch)
        return paging.page(found, key=lambda each: each.id, item=lambda each: view_of(each, urls))

    @route("POST", "", "add", new_view, 201)
    async def add(code: str, new: kind, server: Server, caller: SignedIn, urls: HookUrls) -> Any:
        """It acts as the caller, until someone else changes it."""
        async with _to_edit(server, caller, code) as editor:
            return await _save(editor, new, None, urls)

    @route("GET", "/{name}", "show", view)
    async def show(code: str, name: str, server: Server, caller: SignedIn, urls: HookUrls) -> Any:
        pipeline = await _to_view(server, caller, code)
        return view_of(await triggers.get_trigger(server.pool, pipeline, kind, name), urls)

    @route("PUT", "/{name}", "replace", view)
    async def replace(
        code: str, name: str, given: Fields, server: Server, caller: SignedIn, urls: HookUrls
    ) -> Any:
        """Fields that are left out go back to their defaults, but for `name` and `paused`."""
        async with _to_edit(server, caller, code) as editor:
            old = await _get(editor, kind, name)
            return await _save(editor, parse(kind, {"name": old.spec.name} | given), old, urls)

    @route("PATCH", "/{name}", "edit", view)
    async def edit(
        code: str, name: str, changes: Fields, server: Server, caller: SignedIn, urls: HookUrls
    ) -> Any:
        """Change the fields that are given, and keep the others."""
        return await change(server, caller, code, name, changes, urls)

    @route("POST", "/{name}/pause", "pause", view)
    async def pause(code: str, name: str, server: Server, caller: SignedIn, urls: HookUrls) -> Any:
        return await change(server, caller, code, name, {"paused": True}, urls)

    @route("POST", "/{name}/resume", "resume", view)
    async def resume(code: str, name: str, server: Server, caller: SignedIn, urls: HookUrls) -> Any:
        """Nothing runs for the time in which it was paused."""
        return await change(server, caller, code, name, {"paused": False}, urls)

    @route("DELETE", "/{name}", "delete", None, 204)
    async def delete(code: str, name: str, server: Server, caller: SignedIn) -> None:
        async with _to_edit(server, caller, code) as editor:
            await triggers.delete_triggers(editor.connection, [(await _get(editor, kind, name)).id])

    @route("GET", f"/{{name}}/{history}", f"list_{history}_of", Page[FiringView])
    async def list_firings(
        code: str, name: str, server: Server, caller: SignedIn, paging: Paging
    ) -> Any:
        """The recent ones, newest first, with what became of each."""
        pipeline = await _to_view(server, caller, code)
        trigger = await triggers.get_trigger(server.pool, pipeline, kind, name)
        rows = await firings.list_firings(server.pool, trigger.id, paging.after(int), paging.fetch)
        return paging.page(rows, key=lambda row: row["number"], item=lambda row: FiringView(**row))


_add_routes(Schedule, ScheduleView, ScheduleView, Page[ScheduleView], "ticks")
_add_routes(Webhook, WebhookView, NewWebhookView, Page[WebhookView], "deliveries")
_add_routes(After, AfterView, AfterView, Page[AfterView], "firings")


@router.post("/webhooks/{name}/rotate", response_model=NewWebhookView)
async def rotate_webhook(
    code: str,
    name: str,
    server: Server,
    caller: SignedIn,
    urls: HookUrls,
    rotation: Rotation = Rotation(),
) -> TriggerView:
    """Give it a new secret. Its `url` stays."""
    async with _to_edit(server, caller, code) as editor:
        secret = await editor.rotate(await _get(editor, Webhook, name), rotation.overlap)
        return view_of(await _get(editor, Webhook, name), urls, secret)
