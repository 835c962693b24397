"""`origins` and `when`, which switch a job or a step on and off."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from headrace.errors import Problem, nearest
from headrace.model.fields import OneOrMany, Text, refusing, shown


def _not_empty(origins: Sequence[str]) -> None:
    if not origins:
        raise ValueError('name at least one origin, as [A] or ["!A"], or leave `origins` out')


def is_true(value: Any) -> bool:
    """Null, zero and empty things are false. Text must spell yes or no, since `x > 1` without its
    `${...}` would else always hold."""
    if not isinstance(value, str):
        return bool(value)
    word = value.strip().lower()
    if word not in ("true", "yes", "1", "false", "no", "0", ""):
        raise ValueError(
            f"{shown(value)} is neither true nor false; write the whole condition inside ${{...}}, "
            "such as ${vars.name != ''}"
        )
    return word in ("true", "yes", "1")


Origins = Annotated[OneOrMany[Text], refusing(_not_empty)]
"""Origin codes: `[A, B]` for only these, `["!A"]` for all but that one."""
Condition = Annotated[
    bool, BeforeValidator(is_true), WithJsonSchema({"type": ["boolean", "string"]})
]
"""The value of a `when`, once its expression has been evaluated."""


def applies_to(origins: Sequence[str] | None, origin: str) -> bool:
    listed = {code.upper() for code in origins or ()}
    if f"!{origin.upper()}" in listed:
        return False
    return origin.upper() in listed or all(code.startswith("!") for code in listed)


def origin_problems(origins: Any, known: Iterable[str]) -> Iterator[Problem]:
    """The codes in `origins`, as written, that the pipeline does not have."""
    known = list(known)
    valid = {code.upper() for code in known}
    for index, entry in enumerate(origins if isinstance(origins, list) else [origins]):
        if isinstance(entry, str) and (code := entry.removeprefix("!")).upper() not in valid:
            yield Problem(f"unknown origin {code!r}{nearest(code, known)}", (index,))
