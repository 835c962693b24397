"""Seals everything again under the newest key."""

from dataclasses import dataclass, field

from headrace.access.sealing import Keyring
from headrace.errors import Conflict
from headrace.store import sealed as store
from headrace.store.database import Pool
from headrace.store.sealed import SealedColumn


@dataclass(slots=True)
class Rotation:
    key_id: str
    """Of the newest key."""
    resealed: int = 0
    unreadable: dict[str, int] = field(default_factory=dict)
    """By table and column, how many values no key opens. They are left as they are."""


async def rotate(pool: Pool, keyring: Keyring) -> Rotation:
    """Each value changes in a transaction of its own, so this may stop anywhere and start again."""
    rotation = Rotation(keyring.newest_id.hex())
    for column in await store.sealed_columns(pool):
        while not await _reseal(pool, keyring, column, rotation):
            pass
    return rotation


async def _reseal(pool: Pool, keyring: Keyring, column: SealedColumn, rotation: Rotation) -> bool:
    """False if a row changed meanwhile, and the column needs another pass."""
    complete, unreadable = True, 0
    async with pool.acquire() as reader, reader.transaction(readonly=True):
        async for place, old in store.under_other_keys(reader, column, keyring.newest_id):
            try:
                new = keyring.seal(keyring.unseal(old))
            except Conflict:
                unreadable += 1
                continue
            replaced = await store.replace_sealed(pool, column, place, old, new)
            rotation.resealed += replaced
            complete &= replaced
    if complete and unreadable:
        rotation.unreadable[str(column)] = unreadable
    return complete
