"""Who is asking, and what they have been granted."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from string import ascii_lowercase, ascii_uppercase

ADMIN = "admin"
_UPPER = str.maketrans(ascii_lowercase, ascii_uppercase)


class Permission(StrEnum):
    PIPELINE_MANAGE = "PIPELINE_MANAGE"
    TABLE_MANAGE = "TABLE_MANAGE"
    LOAD_ORIGIN = "LOAD_ORIGIN"
    TABLE_READ = "TABLE_READ"
    TABLE_LOAD = "TABLE_LOAD"
    CONNECTION_USE = "CONNECTION_USE"
    SECRET_USE = "SECRET_USE"


def folded(code: str) -> str:
    """Only ASCII letters change, since Python and Postgres disagree on the case of others."""
    return code.translate(_UPPER)


@dataclass(frozen=True, slots=True)
class Grant:
    permission: Permission
    target: str | None = None
    """None means all."""
    location: str | None = None
    """That of its role: the grant holds only for pipelines there."""

    def covers(self, target: str | None) -> bool:
        if self.target is None or target is None:
            return self.target is None
        if self.permission is Permission.SECRET_USE:
            return self.target == target
        return folded(self.target) == folded(target)


BUILT_IN_ROLES: dict[str, tuple[Grant, ...]] = {
    ADMIN: tuple(Grant(permission) for permission in Permission),
    "user": (Grant(Permission.PIPELINE_MANAGE),),
    "loader": (),
}


@dataclass(frozen=True, slots=True)
class Caller:
    id: int
    name: str
    roles: tuple[str, ...]
    grants: tuple[Grant, ...] = ()
    """Of all their roles, the built-in ones included."""
    token_expires_at: datetime | None = None
    """If they came with an API token that expires."""

    @property
    def is_admin(self) -> bool:
        return ADMIN in self.roles
