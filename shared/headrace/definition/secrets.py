"""Where expressions use secrets, and whether a URL says to which host they would go."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from headrace.definition.expressions import BadExpression, Reference, Scope, references, render
from headrace.definition.templates import Hole, split

_BARE = re.compile(r"secrets\.(\w+)")
_AUTHORITY = re.compile(r"(?:([^/?#]*//)(?:[^/?#]*@)?)?([^/?#]*)")
_ONLY_NAMES = re.compile(r"[\w.]+")
_UNKNOWN = "\0"


def bare_secret(hole: Hole) -> str | None:
    """The name, if the expression is `secrets.NAME` and no more."""
    found = _BARE.fullmatch(hole.source)
    return found[1] if found else None


def _named(reference: Reference, scope: Scope) -> Any:
    value: Any = scope
    for key in reference:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def derived_values(text: str, scope: Scope, is_secret: Callable[[str], bool]) -> Iterator[Any]:
    """What the expressions in `text` work out from a text that holds a secret."""
    for hole in split(text):
        if isinstance(hole, Hole) and not _ONLY_NAMES.fullmatch(hole.source):
            expression = f"${{{hole.source}}}"
            sources = (_named(reference, scope) for reference in references(expression))
            if any(isinstance(source, str) and is_secret(source) for source in sources):
                # The job reports it, when it evaluates the same.
                with suppress(BadExpression):
                    yield render(expression, scope)


def spells_host(url: str) -> bool:
    """Whether no run can choose the scheme, host or port. A secret, an admin's word, may."""
    outline = "".join(
        part if isinstance(part, str) else "secret" if bare_secret(part) else _UNKNOWN
        for part in split(url)
    )
    found = _AUTHORITY.match(outline)
    return found is not None and _UNKNOWN not in "".join(found.groups(""))
