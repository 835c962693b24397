"""Tells what waits for an end: pipelines that run after others, and queued ticks."""

from collections.abc import Sequence

from headrace.store import followers, schedules
from headrace.store.database import Connection
from headrace.store.transitions import Finished


async def note_ends(connection: Connection, finished: Sequence[Finished]) -> None:
    """In the transaction that ends them, so that no crash can come between."""
    if real := [each for each in finished if each.whole]:
        scheduled = any(each.trigger == "schedule" for each in real)
        await followers.add_ends(connection, real, [schedules.RUN_ENDED] if scheduled else [])
