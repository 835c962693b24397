"""The `log` job."""

from typing import Annotated

from pydantic import BeforeValidator

from headrace.jobs.context import JobContext
from headrace.jobs.declaration import JobType, Result
from headrace.model.fields import Message, Strict, lowered
from headrace.model.states import Level


class LogParams(Strict):
    message: Message
    """What to write."""
    level: Annotated[Level, BeforeValidator(lowered)] = Level.INFO
    """At `warning` or `error`, a successful execution ends as `FINISHED_WARNING`."""


async def run(params: LogParams, context: JobContext) -> Result:
    if params.level in Level.WARNING.and_above():
        context.warn(params.message, params.level)
    else:
        context.log(params.message, params.level)
    return Result()


LOG = JobType(
    name="log",
    summary="Writes a message to the execution's log.",
    group="control",
    params=LogParams,
    run=run,
    example='message: "Loaded ${run.origin}"\n',
)
