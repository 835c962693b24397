"""Who changed, ran, approved or signed in to what."""

import math
from collections.abc import Mapping
from typing import Any

from headrace.access.caller import Caller
from headrace.model.scalars import storable
from headrace.store.audit import add_entry
from headrace.store.database import Db

_LONGEST_TARGET = 500


def _fit(value: object) -> Any:
    """No value may keep its entry out of the log, or break the log's readers."""
    match value:
        case None | int():
            return value
        case float() if math.isfinite(value):
            return value
        case Mapping():
            return {storable(str(name)): _fit(item) for name, item in value.items()}
        case list() | tuple():
            return [_fit(item) for item in value]
    return storable(str(value))


async def record(
    db: Db,
    caller: Caller | None,
    action: str,
    target: object,
    details: Mapping[str, object] | None = None,
) -> None:
    """Call it in the transaction of the change, so that both are kept or neither.

    `action` reads `noun.verb`, such as `user.create`. `caller` is None for someone who is not
    signed in, and for the server itself. Nothing can be taken out again: pass no credential.
    """
    await add_entry(
        db, caller, action, storable(str(target))[:_LONGEST_TARGET], _fit(details or {})
    )
