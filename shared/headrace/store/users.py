"""Users and their tokens."""

from headrace.access.caller import Caller
from headrace.store.database import Db


async def add_first_user(db: Db, name: str, roles: list[str]) -> int | None:
    """The new user's id, or None if the server already has a user."""
    user_id: int | None = await db.fetchval(
        """
        INSERT INTO users (name, roles) SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM users)
        ON CONFLICT DO NOTHING RETURNING id
        """,
        name,
        roles,
    )
    return user_id


async def oldest_admin(db: Db) -> int:
    user_id: int = await db.fetchval("SELECT min(id) FROM users WHERE 'admin' = ANY (roles)")
    return user_id


async def add_token(db: Db, user_id: int, digest: bytes) -> None:
    await db.execute("INSERT INTO tokens (user_id, digest) VALUES ($1, $2)", user_id, digest)


async def holder_of(db: Db, digest: bytes) -> Caller | None:
    row = await db.fetchrow(
        """
        SELECT u.id, u.name, u.roles
        FROM tokens t JOIN users u ON u.id = t.user_id WHERE t.digest = $1
        """,
        digest,
    )
    return Caller(row["id"], row["name"], tuple(row["roles"])) if row else None


async def get_caller(db: Db, user_id: int) -> Caller:
    (row,) = await db.fetch("SELECT id, name, roles FROM users WHERE id = $1", user_id)
    return Caller(row["id"], row["name"], tuple(row["roles"]))
