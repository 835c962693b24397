"""Checks a password, within the limits on how often that may be tried."""

from contextlib import suppress
from datetime import timedelta
from ipaddress import IPv6Address, IPv6Network

from headrace.accounts import audit, passwords
from headrace.errors import TooOften
from headrace.store import sign_in_attempts, users
from headrace.store.database import Db, Pool

WINDOW = timedelta(minutes=15)
PER_ACCOUNT = 10
PER_ADDRESS = 50


def _address_key(address: str) -> str:
    """One IPv6 subscriber has a whole /64."""
    with suppress(ValueError):
        parsed = IPv6Address(address)
        address = str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return f"address {address}"


def _account_key(name: str) -> str:
    return f"account {name}"


async def _note(db: Db, action: str, name: str, address: str) -> None:
    # A name that no user has may be a password, typed in the wrong field.
    user = await users.find_user(db, name) if name else None
    await audit.record(db, None, action, user.name if user else "", {"address": address})


async def count_attempt(pool: Pool, address: str, name: str | None = None) -> None:
    """Count before checking, so that attempts made all at once cannot slip under the limit."""
    limits = [(_address_key(address), PER_ADDRESS, "from this address")]
    if name is not None:
        limits.append((_account_key(name), PER_ACCOUNT, "for this name"))
    for key, limit, whose in limits:
        count, seconds = await sign_in_attempts.count_attempt(pool, key, WINDOW)
        # Only the first refusal is logged: the log can never be trimmed.
        if count == limit + 1:
            await _note(pool, "session.block", name or "", address)
        if count > limit:
            raise TooOften(
                f"Failed sign-ins {whose} are past the limit of {limit} in "
                f"{WINDOW.seconds // 60} minutes; try again in {seconds} seconds.",
                seconds,
            )


async def excuse_address(db: Db, address: str) -> None:
    """Takes back one attempt, which succeeded. The failures before it still count."""
    await sign_in_attempts.uncount_attempt(db, _address_key(address))


async def unblock(db: Db, name: str) -> None:
    await sign_in_attempts.forget_attempts(db, _account_key(name))


async def try_password(pool: Pool, name: str, password: str, address: str) -> str | None:
    """The stored hash, if the password fits it. Any name is treated alike, a user's or not."""
    await count_attempt(pool, address, name)
    hashed = await users.password_hash_of(pool, name)
    if not await passwords.matches(password, hashed):
        await _note(pool, "session.fail", name, address)
        return None
    await excuse_address(pool, address)
    await unblock(pool, name)
    return hashed
