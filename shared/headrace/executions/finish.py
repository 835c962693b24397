"""Ends executions. Every final state is reached here, so all that follows an end is here too."""

from collections.abc import Mapping
from uuid import UUID

from headrace.executions import followers, notices
from headrace.model.reports import Ending, Entry
from headrace.model.states import Level, Status
from headrace.store import signals, transitions
from headrace.store.database import Connection
from headrace.store.entries import add_entries
from headrace.store.transitions import Finished

_LEVELS = {
    Status.FINISHED_SUCCESS: Level.INFO,
    Status.FINISHED_WARNING: Level.WARNING,
    Status.CANCELLED: Level.WARNING,
    Status.FAILED: Level.ERROR,
}


def _last_event(finished: Finished) -> Entry:
    message = f"{finished.status}: {finished.error}" if finished.error else finished.status
    return Entry("execution.finished", message, _LEVELS[finished.status])


async def wake(connection: Connection, ids: set[UUID]) -> list[signals.Signal]:
    """Have these executions look around, wherever they are. Gives the signals to send."""
    if not ids:
        return []
    workers = await transitions.wake(connection, ids)
    looks = [(signals.worker_channel(worker), [signals.LOOK]) for worker in workers]
    return [*looks, (signals.SCHEDULER, [signals.ADMIT])]


async def finish(connection: Connection, endings: Mapping[UUID, Ending]) -> None:
    """Ending an execution that has ended changes nothing."""
    if not endings or not (finished := await transitions.set_final(connection, endings)):
        return
    await add_entries(connection, [(each.id, _last_event(each)) for each in finished])
    for each in finished:
        if each.trigger == "rollback":
            await transitions.put_state_back(connection, each.id)
    await notices.note_ends(connection, finished)
    await followers.note_ends(connection, finished)
    parents = {each.parent_id for each in finished if each.parent_id}
    await signals.send(
        connection,
        (signals.SETTLED, [each.id for each in finished]),
        (signals.SCHEDULER, [signals.FREED]),
        *await wake(connection, parents),
    )
