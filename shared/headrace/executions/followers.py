"""Pipelines that run after others."""

from collections.abc import Sequence

from headrace.store.database import Connection
from headrace.store.transitions import Finished


async def note_ends(connection: Connection, finished: Sequence[Finished]) -> None:
    """In the transaction that ends them."""
