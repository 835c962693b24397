"""Counts of attempts to sign in, which every API process shares."""

from datetime import timedelta

from headrace.store.database import Db

_KEY = "sha256(convert_to(lower($1), 'UTF8'))"


async def count_attempt(db: Db, key: str, window: timedelta) -> tuple[int, int]:
    """The attempts in this key's window, with this one, and the seconds until it ends."""
    await db.execute(
        """
        DELETE FROM sign_in_attempts WHERE key IN (
            SELECT key FROM sign_in_attempts WHERE since <= now() - $1::interval
            FOR UPDATE SKIP LOCKED
        )
        """,
        window,
    )
    (row,) = await db.fetch(
        f"""
        INSERT INTO sign_in_attempts AS a (key, count) VALUES ({_KEY}, 1)
        ON CONFLICT (key) DO UPDATE SET count = a.count + 1
        RETURNING count, ceil(date_part('epoch', since + $2::interval - now()))::int
        """,
        key,
        window,
    )
    return row[0], max(row[1], 1)


async def uncount_attempt(db: Db, key: str) -> None:
    query = f"UPDATE sign_in_attempts SET count = count - 1 WHERE key = {_KEY} AND count > 0"
    await db.execute(query, key)


async def forget_attempts(db: Db, key: str) -> None:
    await db.execute(f"DELETE FROM sign_in_attempts WHERE key = {_KEY}", key)
