"""Who is asking."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Caller:
    id: int
    name: str
    roles: tuple[str, ...]
