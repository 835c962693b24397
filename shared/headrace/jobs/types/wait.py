"""The `wait` job."""

from datetime import timedelta

from headrace.jobs.context import JobContext
from headrace.jobs.declaration import JobType, Result
from headrace.model.fields import Duration, Strict


class WaitParams(Strict):
    duration: Duration
    """Such as `500ms`, `1h30m` or `PT1H30M`."""


async def run(params: WaitParams, context: JobContext) -> Result:
    await context.sleep_until(context.started_at + timedelta(seconds=params.duration))
    return Result()


WAIT = JobType(
    name="wait",
    summary="Waits. An execution that only waits, for more than a second, holds no worker's slot.",
    group="control",
    params=WaitParams,
    run=run,
    example="duration: 30s\n",
)
