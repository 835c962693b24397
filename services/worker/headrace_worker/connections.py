"""The one way in which a job gets a connection."""

from typing import Any

from headrace.connections.declaration import OpenConnection
from headrace.errors import JobFailed
from headrace.model.fields import shown
from headrace.store.connections import find_connection
from headrace.store.database import patiently
from headrace.vault.connections import open_connection
from headrace_worker.attempt import Attempt


async def connection_for(
    attempt: Attempt, code: str, types: tuple[str, ...]
) -> OpenConnection[Any]:
    """An attempt opens each connection once."""
    pool, secrecy = attempt.parts.pool, attempt.secrecy

    async def load() -> OpenConnection[Any]:
        # No hint, which would name connections that a reader of this run may not see.
        if (document := await find_connection(pool, code)) is None:
            raise JobFailed(f"There is no connection {shown(code)}; an admin can add it.")
        return await open_connection(pool, secrecy.keyring, document, secrecy.masker)

    if (opened := attempt.connections.get(code.upper())) is None:
        opened = attempt.connections.setdefault(code.upper(), await patiently(load))
    if opened.type not in types:
        raise JobFailed(
            f"The connection {opened.code} has the type {opened.type}; "
            f"this job needs {' or '.join(types)}."
        )
    return opened
