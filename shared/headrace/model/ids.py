"""Ids of executions, batches and uploads: UUIDs that sort by the time they were made."""

from uuid import UUID

from uuid_utils.compat import uuid7

from headrace.errors import NotFound
from headrace.model.fields import shown


def new_id() -> UUID:
    return uuid7()


def first_id_at(seconds: float) -> UUID:
    """No id that was made at or after this Unix time sorts before this one."""
    return UUID(int=min(max(int(seconds * 1000), 0), 2**48 - 1) << 80)


def parse_id(text: str, noun: str) -> UUID:
    """Text that is no id names nothing, so it gets the same answer as an unknown id."""
    try:
        return UUID(text)
    except ValueError:
        raise NotFound(f"There is no {noun} {shown(text)}.") from None
