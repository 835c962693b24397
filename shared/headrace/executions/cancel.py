"""Cancels executions, and their descendants with them."""

from collections.abc import Collection
from uuid import UUID

from headrace.executions.finish import finish, wake
from headrace.model.reports import Ending, Entry
from headrace.model.states import Level, Status
from headrace.store import approvals, signals, transitions
from headrace.store.database import Connection
from headrace.store.entries import add_entries


async def cancel(
    connection: Connection, ids: Collection[UUID], reason: str, *, cleanup: bool = False
) -> None:
    """Clean-up stages, and the children that they start, are spared unless `cleanup`.

    A parent is locked before its children are looked up, and starting a child takes the same lock,
    so no child is missed.
    """
    while ids:
        admitted = await transitions.set_cancelling(connection, ids, reason, cleanup=cleanup)
        await approvals.withdraw(connection, admitted)
        entry = Entry("execution.cancelling", reason, Level.WARNING)
        await add_entries(connection, [(each, entry) for each in admitted])
        under_way = {each for each in admitted if admitted[each]}
        await signals.send(
            connection, (signals.PROGRESS, list(admitted)), *await wake(connection, under_way)
        )
        unstarted = admitted.keys() - under_way
        await finish(connection, dict.fromkeys(unstarted, Ending(Status.CANCELLED)))
        ids = await transitions.unfinished_children(connection, under_way, cleanup=cleanup)
