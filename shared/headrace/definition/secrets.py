"""Where expressions use secrets, and whether a URL says to which host they would go."""

import re
from collections.abc import Iterator

from headrace.definition.expressions import references
from headrace.definition.templates import Hole, split

_BARE = re.compile(r"secrets\.(\w+)")
_AUTHORITY = re.compile(r"([^/?#]*//)?(?:[^/?#]*@)?([^/?#]*)")
_UNKNOWN = "\0"


def bare_secret(hole: Hole) -> str | None:
    """The name, if the expression is `secrets.NAME` and no more."""
    found = _BARE.fullmatch(hole.source)
    return found[1] if found else None


def derivations(text: str) -> Iterator[str]:
    """The expressions in `text` that work something out from a secret, each as `${...}`."""
    for hole in split(text):
        if isinstance(hole, Hole) and not bare_secret(hole):
            expression = f"${{{hole.source}}}"
            if any(name[0] == "secrets" for name in references(expression)):
                yield expression


def spells_host(url: str) -> bool:
    """Whether no run can choose the scheme, host or port. A secret, an admin's word, may."""
    outline = "".join(
        part if isinstance(part, str) else "secret" if bare_secret(part) else _UNKNOWN
        for part in split(url)
    )
    found = _AUTHORITY.match(outline)
    return found is not None and _UNKNOWN not in "".join(found.groups(""))
