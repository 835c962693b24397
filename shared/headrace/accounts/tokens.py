"""API tokens and browsers' sessions. Only their digests are stored."""

import hashlib
import secrets
from datetime import datetime

from headrace.access.caller import Caller
from headrace.accounts import audit
from headrace.errors import Conflict, NotFound, Unauthenticated
from headrace.model.fields import shown
from headrace.store import tokens, users
from headrace.store.database import Db
from headrace.store.tokens import Token
from headrace.store.users import User


def digest_of(token: str) -> bytes:
    # A token is 256 random bits, so a fast hash is as safe as a slow one.
    return hashlib.sha256(token.encode()).digest()


async def issue_token(
    db: Db, caller: Caller | None, user: User, name: str, expires_at: datetime | None = None
) -> tuple[str, Token]:
    if user.disabled:
        raise Conflict(f"The user {user.name} is disabled; enable them first.")
    if caller and caller.id == user.id and (latest := caller.token_expires_at):
        # Or the holder of an expiring token could renew it for ever.
        expires_at = min(expires_at or latest, latest)
    secret = f"hr_{secrets.token_urlsafe(32)}"
    token = await tokens.add_token(db, user.id, digest_of(secret), name, expires_at, False)
    details = {"id": token.id, "name": name, "expires_at": expires_at and expires_at.isoformat()}
    await audit.record(db, caller, "token.create", user.name, details)
    return secret, token


async def revoke_token(db: Db, caller: Caller, user: User, token_id: str) -> None:
    token = await tokens.delete_token(db, user.id, token_id)
    if token is None:
        raise NotFound(f"{user.name} has no token with the id {shown(token_id)}.")
    await audit.record(db, caller, "token.revoke", user.name, {"id": token.id, "name": token.name})


async def authenticate(db: Db, token: str) -> Caller:
    caller = await users.holder_of(db, digest_of(token))
    if caller is None:
        raise Unauthenticated(
            "The token is not valid on this server: it is wrong, expired or revoked."
        )
    return caller
