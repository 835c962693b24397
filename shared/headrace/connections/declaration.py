"""What a connection type declares, and a connection as a job or a test gets it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from headrace.model.fields import Strict

Options = TypeVar("Options", bound=Strict)


@dataclass(frozen=True, slots=True)
class OpenConnection(Generic[Options]):
    code: str
    type: str
    url: str
    options: Options = field(repr=False)
    """With the values of its secrets."""
    hide: Callable[[str], None] = field(repr=False)
    """Has a credential that turns up on the way, such as an access token, masked too."""
    memory: dict[str, Any] = field(default_factory=dict, repr=False)
    """For its type to keep things in, between the jobs of one attempt."""


@dataclass(frozen=True, kw_only=True)
class ConnectionType(Generic[Options]):
    name: str
    summary: str
    options: type[Options]
    check_url: Callable[[str], object]
    """Raises `ValueError` with the reason, which does not quote the URL."""
    test: Callable[[OpenConnection[Options]], Awaitable[str]]
    """Changes nothing at the other end. Says what answered, or raises `JobFailed`."""
    plain_options: tuple[str, ...] = ()
    """Options that are no credentials, though their names say `token`, `key` or the like."""
