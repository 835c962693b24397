"""The `run_pipeline` job."""

from typing import Any

from pydantic import Field

from headrace.errors import JobFailed, NotFound
from headrace.jobs.context import ChildRequest, JobContext
from headrace.jobs.declaration import JobType, Result
from headrace.model.fields import Code, Strict, Text, shown
from headrace.model.states import Status
from headrace.model.units import StagedFile


class RunPipelineParams(Strict):
    pipeline: Code
    """The code of the pipeline to run, in its current version."""
    origin: Text | None = None
    """Needed if that pipeline has more than one."""
    variables: dict[str, Any] = Field(default_factory=dict)
    """Values for its variables."""
    files: dict[str, Any] = Field(default_factory=dict)
    """For each of its files, one of this execution's: `${files.NAME}`."""


def _file(given: Any, context: JobContext) -> StagedFile:
    name = given.get("input") if isinstance(given, dict) else None
    if not isinstance(name, str) or name not in context.files:
        raise JobFailed(f"{shown(given)} is not a file of this execution; write ${{files.NAME}}.")
    return context.files[name]


async def run(params: RunPipelineParams, context: JobContext) -> Result:
    files = {name: _file(file, context) for name, file in params.files.items() if file is not None}
    request = ChildRequest(params.pipeline, params.origin, params.variables, files)
    try:
        child = await context.run_child(request)
    except NotFound as error:
        raise JobFailed(
            f"{error} If it is private, this execution's submitter needs the permission "
            "LOAD_ORIGIN on it, or this pipeline needs a `run_as`."
        ) from None
    ended = f"{child.pipeline} ({child.id}) ended as {child.status}"
    if not child.status.successful:
        raise JobFailed(f"{ended}: {child.error}" if child.error else ended)
    if child.status is Status.FINISHED_WARNING:
        context.warn(ended)
    return Result(values={"id": str(child.id), "status": child.status.value})


RUN_PIPELINE = JobType(
    name="run_pipeline",
    summary="Runs another pipeline as a child execution, and takes on its result.",
    group="control",
    params=RunPipelineParams,
    run=run,
    values={"id": "The id of the child execution.", "status": "Its final state."},
    starts_children=True,
    names_pipeline="pipeline",
    example='pipeline: WEEKLY_CASES\norigin: FR\nvariables:\n  week: "2026-03-30"\n',
)
