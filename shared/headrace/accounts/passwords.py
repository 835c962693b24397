"""Passwords, hashed with Argon2 away from the event loop."""

import asyncio
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from pydantic import BeforeValidator, Field

from headrace.model.scalars import storable

_SHORTEST, _LONGEST = 8, 1024
# Each hash takes 64 MiB, so a crowd at the door has to queue.
_HASHERS = ThreadPoolExecutor(max_workers=2, thread_name_prefix="argon2")


def _typed(value: object) -> str:
    """Unlike the messages of other fields, these never quote the value."""
    if not isinstance(value, str) or storable(value) != value or len(value) > _LONGEST:
        raise ValueError(f"a password should be text of at most {_LONGEST:,} characters")
    return value


def _strong(value: object) -> str:
    password = _typed(value)
    if len(password) < _SHORTEST:
        raise ValueError(f"a password should have {_SHORTEST} characters or more")
    return password


_SCHEMA = Field(json_schema_extra={"format": "password"})
Password = Annotated[str, BeforeValidator(_typed), _SCHEMA]
NewPassword = Annotated[str, BeforeValidator(_strong), _SCHEMA]


def _normal(password: str) -> str:
    """Keyboards differ in how they send an accented letter."""
    return unicodedata.normalize("NFKC", password)


def _hash(password: str) -> str:
    from pwdlib import PasswordHash

    return PasswordHash.recommended().hash(_normal(password))


def _matches(password: str, hashed: str | None) -> bool:
    from pwdlib import PasswordHash

    if hashed is None:
        # The same work, so that the time taken does not tell which names exist.
        _hash(password)
        return False
    return PasswordHash.recommended().verify(_normal(password), hashed)


async def hash_password(password: str) -> str:
    return await asyncio.get_running_loop().run_in_executor(_HASHERS, _hash, password)


async def matches(password: str, hashed: str | None) -> bool:
    return await asyncio.get_running_loop().run_in_executor(_HASHERS, _matches, password, hashed)
