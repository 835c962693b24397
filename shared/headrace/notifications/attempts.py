"""Whose turn it is, and what follows an attempt that failed."""

from collections import Counter
from collections.abc import Iterable, Mapping

from headrace.definition.notify import host_of
from headrace.model.reports import Entry
from headrace.model.scalars import storable
from headrace.model.states import Level
from headrace.store import outbox, signals, transitions
from headrace.store.database import Connection
from headrace.store.news import News
from headrace.store.outbox import Channel, Head, Message

ATTEMPT_SECONDS = 30
MOST_ATTEMPTS = 12
_LONGEST_DELAY = 3 * 3600
_AT_A_TIME: Mapping[Channel, int] = {"email": 8, "url": 200}


def shown_recipient(channel: str, recipient: str) -> str:
    return host_of(recipient) if channel == "url" else recipient


def turns(heads: Iterable[Head], busy: Mapping[str, Channel]) -> list[Head]:
    """One message at a time for each recipient, so that it gets them in order, and so that a slow
    one takes up a single place however much waits for it."""
    taken = Counter(busy.values())
    chosen = []
    for head in heads:
        has_room = taken[head.channel] < _AT_A_TIME[head.channel]
        if head.due_in <= 0 and head.recipient not in busy and has_room:
            taken[head.channel] += 1
            chosen.append(head)
    return chosen


def delay_after(attempt: int) -> float | None:
    """The seconds until the next attempt, or None after the last."""
    return min(2 * 3.0 ** (attempt - 1), _LONGEST_DELAY) if attempt < MOST_ATTEMPTS else None


async def note_failure(connection: Connection, message: Message, error: str, final: bool) -> None:
    """A message that is given up leaves an event on each execution that it was about."""
    error, delay = storable(error), None if final else delay_after(message.attempt)
    if not await outbox.set_unsent(connection, message, error, delay) or delay is not None:
        return
    ids = {notice.execution_id for notice in message.notices if notice.execution_id}
    locked = list(await transitions.lock_holds(connection, ids))
    recipient = shown_recipient(message.notices[0].channel, message.notices[0].recipient)
    text = f"The notice to {recipient} was not sent. {error}"
    entry = Entry("notification.failed", text, Level.WARNING)
    news = News()
    for each in locked:
        news.add(each, entry)
    await news.tell(connection)
    await signals.send(connection, (signals.PROGRESS, locked))
