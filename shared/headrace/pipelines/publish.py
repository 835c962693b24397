"""Drafts, and how one becomes a version."""

from headrace.definition.documents import check_size, normal_text
from headrace.errors import Invalid, Stale
from headrace.pipelines.checking import Checked, check_source
from headrace.pipelines.desk import Desk
from headrace.store import pipelines, versions
from headrace.store.pipelines import Draft, Pipeline
from headrace.store.tables import all_tables


def etag_of(pipeline: Pipeline, draft: Draft) -> str:
    return f'"{pipeline.id}-{draft.revision}"'


async def draft_as_read(desk: Desk, pipeline: Pipeline, if_match: str | None) -> Draft:
    """The draft, unless it has changed since the caller was given one of these ETags."""
    draft = await pipelines.get_draft(desk.connection, pipeline.id)
    tags = {tag.strip().removeprefix("W/").strip('"') for tag in (if_match or "*").split(",")}
    if not tags & {"*", etag_of(pipeline, draft).strip('"')}:
        raise Stale(
            f"{draft.saved_by} saved this draft at {draft.saved_at:%Y-%m-%d %H:%M:%S} UTC, after "
            "you read it. Read it again, and make your change there."
        )
    return draft


async def save_draft(desk: Desk, pipeline: Pipeline, source: str) -> None:
    """A draft need not be valid."""
    check_size(source, desk.limits)
    await pipelines.set_draft(desk.connection, pipeline.id, source, desk.caller.id)


async def check(desk: Desk, pipeline: Pipeline, source: str) -> Checked:
    setting = desk.setting(pipeline.code, pipeline.settings, await all_tables(desk.connection))
    return await desk.sandbox.call(check_source, normal_text(source), setting)


async def add_version(desk: Desk, pipeline: Pipeline, source: str, body: str, comment: str) -> int:
    """Make a checked definition the current version, unless it already is. Gives its number.

    The draft follows, unless it holds work that has never been published.
    """
    connection = desk.connection
    current = await versions.current_source(connection, pipeline)
    if pipeline.version and current is not None and current.strip() == source.strip():
        return pipeline.version
    draft = await pipelines.get_draft(connection, pipeline.id)
    if draft.published or draft.source == pipelines.FIRST_DRAFT:
        await pipelines.set_draft(connection, pipeline.id, source, desk.caller.id)
    return await versions.add_version(
        connection, pipeline.id, source, body, comment, desk.caller.id
    )


async def publish(desk: Desk, pipeline: Pipeline, source: str, comment: str) -> int:
    checked = await check(desk, pipeline, source)
    if errors := [*checked.findings.errors, *checked.findings.origin_errors]:
        raise Invalid.of(errors)
    return await add_version(desk, pipeline, source, checked.body, comment)
