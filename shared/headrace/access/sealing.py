"""Encryption of what is kept at rest, under the keys of `HEADRACE_SECRET_KEYS`.

A sealed value is its key's id, a nonce, and the AES-256-GCM ciphertext. It belongs in a `bytea`
column whose name starts with `sealed_`, which is where key rotation looks for it.
"""

import hashlib
import hmac
import os
from typing import TYPE_CHECKING

from headrace.errors import Conflict

# The launcher makes keys, and starts faster without pydantic.
if TYPE_CHECKING:
    from headrace.settings import Settings

KEY_ID_BYTES = 8
_NONCE_BYTES = 12
_SHORTEST_KEY = 32
_HOW = "make one with `openssl rand -hex 32`, and give every service the same"


def new_key() -> str:
    return os.urandom(32).hex()


def split_keys(keys: str) -> list[str]:
    return keys.replace(",", " ").split()


def key_id(key: str) -> bytes:
    return _derived(key, b"id")[:KEY_ID_BYTES]


def _derived(key: str, purpose: bytes) -> bytes:
    return hmac.digest(key.encode(errors="replace"), purpose, hashlib.sha256)


class Keyring:
    """Cheap to make, and fails only when it is used: a server without secrets needs no key."""

    def __init__(self, settings: "Settings") -> None:
        self._keys = split_keys(settings.secret_keys)

    @property
    def newest_id(self) -> bytes:
        return key_id(self._newest())

    def seal(self, plain: bytes) -> bytes:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        key, nonce = self._newest(), os.urandom(_NONCE_BYTES)
        return key_id(key) + nonce + AESGCM(_derived(key, b"seal")).encrypt(nonce, plain, None)

    def unseal(self, sealed: bytes) -> bytes:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        wanted, rest = sealed[:KEY_ID_BYTES], sealed[KEY_ID_BYTES:]
        key = next((key for key in self._keys if key_id(key) == wanted), None)
        if key is None:
            raise Conflict(
                f"A value is encrypted with a key (id {wanted.hex()}) that HEADRACE_SECRET_KEYS "
                f"lacks: add that key or, if it is lost, set the value again under a new key "
                f"({_HOW})."
            )
        try:
            cipher = AESGCM(_derived(key, b"seal"))
            return cipher.decrypt(rest[:_NONCE_BYTES], rest[_NONCE_BYTES:], None)
        except (InvalidTag, ValueError):
            raise Conflict("An encrypted value is damaged in Postgres; set it again.") from None

    def _newest(self) -> str:
        if not self._keys:
            raise Conflict(f"Secrets need a key in HEADRACE_SECRET_KEYS: {_HOW}.")
        if len(self._keys[0]) < _SHORTEST_KEY:
            raise Conflict(
                f"The first key in HEADRACE_SECRET_KEYS is shorter than {_SHORTEST_KEY} "
                f"characters: {_HOW}."
            )
        return self._keys[0]
