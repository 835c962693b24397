"""Connections to Postgres."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

import asyncpg

from headrace.errors import Unavailable
from headrace.settings import without_password

if TYPE_CHECKING:
    Connection: TypeAlias = (
        asyncpg.Connection[asyncpg.Record] | asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
    )
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
else:
    Connection, Pool = asyncpg.Connection, asyncpg.Pool

Db: TypeAlias = Connection | Pool
"""Either will do for one statement. A function that needs a transaction asks for a `Connection`."""

OUTAGES = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.TooManyConnectionsError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
)
"""What is raised while Postgres is away or restarting."""

_SESSION = {"timezone": "UTC", "jit": "off"}


async def _set_codecs(connection: Connection) -> None:
    for name in ("json", "jsonb"):
        await connection.set_type_codec(
            name, schema="pg_catalog", encoder=json.dumps, decoder=json.loads
        )


async def _no_reset(connection: Connection) -> None:
    """Sessions keep no state of ours, so the round trip that asyncpg spends on a reset is saved."""


@contextmanager
def _explained(url: str) -> Iterator[None]:
    """Turns a failure to connect into one line that says how to fix it."""
    if not url:
        raise Unavailable(
            "No Postgres is set: put its URL in HEADRACE_DATABASE_URL, "
            "or use `headrace up`, which starts a private one."
        )
    try:
        yield
    except (*OUTAGES, asyncpg.PostgresError, ValueError) as error:
        cause = " ".join(str(error).split()) or "no answer in time"
        raise Unavailable(
            f"Cannot reach Postgres at {without_password(url)} ({cause}): "
            "start it, or correct HEADRACE_DATABASE_URL."
        ) from None


def _dsn(url: str) -> str:
    """Also takes a URL that names its driver, as SQLAlchemy's do."""
    return url.replace("+asyncpg://", "://", 1)


async def connect(url: str) -> "asyncpg.Connection[asyncpg.Record]":
    """A connection of the caller's own, outside any pool."""
    with _explained(url):
        return await asyncpg.connect(_dsn(url), timeout=5, server_settings=_SESSION)


async def open_pool(url: str, size: int = 10) -> Pool:
    """A pool that has made its first connection."""
    with _explained(url):
        return await asyncpg.create_pool(
            _dsn(url),
            min_size=1,
            max_size=size,
            timeout=5,
            init=_set_codecs,
            reset=_no_reset,
            server_settings=_SESSION,
        )
