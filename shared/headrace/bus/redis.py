"""Connections to Redis."""

import asyncio
import socket
from typing import Any

from arq.connections import ArqRedis
from redis.asyncio import ConnectionPool
from redis.exceptions import RedisError

from headrace.errors import Unavailable
from headrace.settings import without_password

OUTAGES = (RedisError, OSError)
"""What is raised while Redis is away, loading or full."""

BLOCK_SECONDS = 5
"""How long a blocking read lasts."""

# The system finds a peer that has vanished, within about 15 s. A timeout on each command would
# too, but costs a task each time.
_PROBES = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 3, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 15_000}
_KEEPALIVE = {
    "socket_keepalive": True,
    "socket_keepalive_options": {
        getattr(socket, name): value for name, value in _PROBES.items() if hasattr(socket, name)
    },
}


async def open_redis(url: str) -> ArqRedis:
    """A client that has had an answer, or one line on why it could not."""
    if not url:
        raise Unavailable(
            "No Redis is set: put its URL in HEADRACE_REDIS_URL, "
            "or use `headrace up`, which starts a private one."
        )
    try:
        options: dict[str, Any] = {} if url.startswith("unix:") else _KEEPALIVE
        redis = ArqRedis(ConnectionPool.from_url(url, socket_connect_timeout=5, **options))
        redis.auto_close_connection_pool = True
        async with asyncio.timeout(5):
            await redis.ping()
    except (*OUTAGES, ValueError) as error:
        cause = str(error).rstrip(".") or "no answer in time"
        raise Unavailable(
            f"Cannot reach Redis at {without_password(url)} ({cause}): "
            "start it, or correct HEADRACE_REDIS_URL."
        ) from None
    return redis


def dedicated(redis: ArqRedis) -> ArqRedis:
    """A client for one task, which keeps a connection and so saves the pool's check each time."""
    return ArqRedis(redis.connection_pool, single_connection_client=True)
