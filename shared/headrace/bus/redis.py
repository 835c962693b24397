"""Connections to Redis."""

from arq.connections import ArqRedis
from redis.asyncio import ConnectionPool
from redis.exceptions import RedisError

from headrace.errors import Unavailable
from headrace.settings import without_password

OUTAGES = (RedisError, OSError)
"""What is raised while Redis is away, loading or full."""

BLOCK_SECONDS = 5
"""How long a blocking read lasts. A connection that is silent for much longer is dead."""


async def open_redis(url: str) -> ArqRedis:
    """A client that has had an answer, or one line on why it could not."""
    if not url:
        raise Unavailable(
            "No Redis is set: put its URL in HEADRACE_REDIS_URL, "
            "or use `headrace up`, which starts a private one."
        )
    try:
        redis = ArqRedis(
            ConnectionPool.from_url(url, socket_connect_timeout=5, socket_timeout=3 * BLOCK_SECONDS)
        )
        redis.auto_close_connection_pool = True
        await redis.ping()
    except (*OUTAGES, ValueError) as error:
        raise Unavailable(
            f"Cannot reach Redis at {without_password(url)} ({str(error).rstrip('.')}): "
            "start it, or correct HEADRACE_REDIS_URL."
        ) from None
    return redis
