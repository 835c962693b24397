"""Writes notices about executions to the outbox."""

from collections.abc import Sequence
from uuid import UUID

from headrace.store.database import Connection
from headrace.store.transitions import Finished


async def note_starts(connection: Connection, ids: Sequence[UUID]) -> None:
    """In the transaction that records their first report."""


async def note_ends(connection: Connection, finished: Sequence[Finished]) -> None:
    """In the transaction that ends them."""
