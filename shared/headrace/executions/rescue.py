"""Sends the executions of dead workers on."""

from headrace.executions.cancel import cancel_children_of
from headrace.executions.finish import finish
from headrace.model.reports import Ending, Entry
from headrace.model.states import Level, Status
from headrace.settings import Settings
from headrace.store import signals, transitions
from headrace.store.database import Connection
from headrace.store.news import News


async def rescue(connection: Connection, settings: Settings) -> None:
    """They go through the ordinary queue, and are admitted under their next attempt number."""
    crashes = await transitions.take_back_orphans(connection)
    news = News().signal(signals.SCHEDULER, [signals.ADMIT])
    for each in crashes:
        news.add(each, Entry("execution.rescued", "Its worker died or was cut off", Level.WARNING))
    if hopeless := [each for each in crashes if crashes[each] >= settings.max_crashes]:
        error = f"Its workers kept dying, up to {settings.limit('max_crashes')}."
        await finish(connection, dict.fromkeys(hopeless, Ending(Status.FAILED, error)), news)
    await news.tell(connection)
    await cancel_children_of(connection, hopeless)
