"""Cancels executions, and their descendants with them."""

from collections.abc import Collection
from uuid import UUID

from headrace.executions.finish import finish, wake
from headrace.model.reports import Ending, Entry
from headrace.model.states import Level, Status
from headrace.store import approvals, signals, transitions
from headrace.store.database import Connection
from headrace.store.news import News


async def cancel(
    connection: Connection, ids: Collection[UUID], reason: str, *, cleanup: bool = False
) -> None:
    """Clean-up stages, and the children that they start, are spared unless `cleanup`.

    A parent is locked before its children are looked up, and starting a child takes the same lock,
    so no child is missed.
    """
    news, entry = News(), Entry("execution.cancelling", reason, Level.WARNING)
    while ids:
        cancelling = await transitions.set_cancelling(connection, ids, reason, cleanup=cleanup)
        await approvals.withdraw(connection, cancelling)
        for each in cancelling:
            news.add(each, entry)
        under_way = {each for each in cancelling if cancelling[each]}
        await wake(connection, [(each, signals.LOOK) for each in under_way], news)
        at_rest = cancelling.keys() - under_way
        await finish(connection, dict.fromkeys(at_rest, Ending(Status.CANCELLED)), news)
        ids = await transitions.unfinished_children(connection, under_way, cleanup=cleanup)
    await news.tell(connection)


async def cancel_children_of(connection: Connection, failed: Collection[UUID]) -> None:
    """An execution that fails outside its stages has not waited for its children."""
    if failed:
        children = await transitions.unfinished_children(connection, failed, cleanup=True)
        await cancel(connection, children, "Its parent has failed")
