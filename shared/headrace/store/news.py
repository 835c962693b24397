"""What a transaction has to tell: new events and logs, and whom to wake."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from headrace.model.reports import LOG, Entry
from headrace.store import signals
from headrace.store.database import Db


class News:
    """Gathers it all, so that telling takes one statement."""

    def __init__(self) -> None:
        self._entries: list[tuple[object, ...]] = []
        self._words: dict[str, dict[object, None]] = defaultdict(dict)

    def add(self, execution_id: UUID, *entries: Entry) -> "News":
        """The transaction must hold the execution's row lock."""
        self._entries += [
            (execution_id, e.type != LOG, e.at, e.type, e.level, e.job, e.message) for e in entries
        ]
        return self.signal(signals.PROGRESS, [execution_id])

    def signal(self, channel: str, words: Iterable[object]) -> "News":
        self._words[channel].update(dict.fromkeys(words))
        return self

    async def tell(self, db: Db) -> None:
        entries, self._entries = self._entries, []
        words, self._words = self._words, defaultdict(dict)
        # Whoever follows an execution hears of its end, so needs no second signal.
        for execution_id in words.get(signals.SETTLED, ()):
            words[signals.PROGRESS].pop(execution_id, None)
        channels, payloads = signals.packed((name, list(each)) for name, each in words.items())
        if channels:
            await db.execute(
                """
                WITH added AS (
                    INSERT INTO entries (execution_id, is_event, at, type, level, job, message)
                    SELECT * FROM unnest($3::uuid[], $4::bool[], $5::timestamptz[], $6::text[],
                        $7::text[], $8::text[], $9::text[])
                )
                SELECT pg_notify(channel, payload)
                FROM unnest($1::text[], $2::text[]) AS signal (channel, payload)
                """,
                channels,
                payloads,
                *(zip(*entries, strict=True) if entries else [()] * 7),
            )
