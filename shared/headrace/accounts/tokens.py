"""API tokens. Only their digests are stored."""

import hashlib
import secrets

from headrace.access.caller import Caller
from headrace.errors import Unauthenticated
from headrace.store import users
from headrace.store.database import Db


def _digest(token: str) -> bytes:
    # A token is 256 random bits, so a fast hash is as safe as a slow one.
    return hashlib.sha256(token.encode()).digest()


async def issue_token(db: Db, user_id: int) -> str:
    token = f"hr_{secrets.token_urlsafe(32)}"
    await users.add_token(db, user_id, _digest(token))
    return token


async def authenticate(db: Db, token: str) -> Caller:
    caller = await users.holder_of(db, _digest(token))
    if caller is None:
        raise Unauthenticated("The token is not valid on this server.")
    return caller
