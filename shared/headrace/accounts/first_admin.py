"""The way into a new server. There is no default password."""

from headrace.accounts.tokens import issue_token
from headrace.store import users
from headrace.store.database import Pool


async def ensure_first_admin(pool: Pool) -> str | None:
    """Make the user `admin` on a server that has no user, and give its token."""
    async with pool.acquire() as connection, connection.transaction():
        user_id = await users.add_first_user(connection, "admin", ["admin"])
        return None if user_id is None else await issue_token(connection, user_id)


async def issue_admin_token(pool: Pool) -> str:
    """A new token for the oldest admin, for someone who can reach the database itself."""
    return await issue_token(pool, await users.oldest_admin(pool))
