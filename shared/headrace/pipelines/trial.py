"""Makes a draft ready for a test."""

from headrace.errors import Invalid
from headrace.pipelines.desk import Desk
from headrace.pipelines.publish import check
from headrace.store import pipelines, versions
from headrace.store.pipelines import Pipeline


async def keep_for_test(desk: Desk, pipeline: Pipeline) -> int:
    """Check the draft as a publish would, and fix it as it is now. Gives the id of that version."""
    source = (await pipelines.get_draft(desk.connection, pipeline.id)).source
    checked = await check(desk, pipeline, source)
    if errors := [*checked.findings.errors, *checked.findings.origin_errors]:
        raise Invalid.of(errors)
    return await versions.keep_tested(
        desk.connection, pipeline.id, source, checked.body, desk.caller.id
    )
