"""Browsers' sessions."""

import secrets
from datetime import timedelta

from headrace.access.caller import Caller
from headrace.accounts import audit
from headrace.accounts.attempts import try_password
from headrace.accounts.changing import changing_accounts
from headrace.accounts.tokens import digest_of
from headrace.errors import Unauthenticated
from headrace.model.reports import now
from headrace.store import tokens, users
from headrace.store.database import Db, Pool


async def open_session(
    db: Db, user_id: int, hours: float, method: str, address: str
) -> tuple[Caller, str]:
    """Gives the value for the cookie."""
    caller, session = await users.get_caller(db, user_id), secrets.token_urlsafe(32)
    await tokens.add_token(
        db, user_id, digest_of(session), "", now() + timedelta(hours=hours), True
    )
    details = {"method": method, "address": address}
    await audit.record(db, caller, "session.start", caller.name, details)
    return caller, session


async def sign_in(
    pool: Pool, name: str, password: str, address: str, hours: float
) -> tuple[Caller, str]:
    if hashed := await try_password(pool, name, password, address):
        async with changing_accounts(pool) as connection:
            user = await users.find_user(connection, name)
            # The password may have been changed while it was being checked.
            if user and await users.password_hash_of(connection, name) == hashed:
                return await open_session(connection, user.id, hours, "password", address)
    raise Unauthenticated("The name or the password is wrong.")


async def resume_session(db: Db, session: str) -> Caller:
    caller = await users.holder_of(db, digest_of(session), is_session=True)
    if caller is None:
        raise Unauthenticated("The session has ended; sign in again.")
    return caller


async def sign_out(pool: Pool, caller: Caller, session: str) -> None:
    async with changing_accounts(pool) as connection:
        await tokens.delete_session(connection, digest_of(session))
        await audit.record(connection, caller, "session.end", caller.name)
