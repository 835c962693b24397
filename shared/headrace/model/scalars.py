"""Scalars that remember how they were typed, and the one way to turn a value into text.

YAML reads `1.10` as a number and `TRUE` as a boolean, but only the place where a value ends up
knows whether text was meant. So such a scalar carries its spelling until then.
"""

import json
import math
import re
from typing import Any, Self

_TAG = "$spelled"
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_FLOAT = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+([eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)")
_SURROGATE = re.compile("[\ud800-\udfff]")


class SpelledFloat(float):
    text: str

    def __new__(cls, text: str) -> Self:
        self = super().__new__(cls, text)
        self.text = text
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text,)


class SpelledBool(int):
    text: str

    def __new__(cls, text: str) -> Self:
        self = super().__new__(cls, text.lower() == "true")
        self.text = text
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text,)


def resolve(text: str) -> Any:
    """The value of an unquoted YAML scalar. Only what JSON calls a number is one: `007` is text."""
    if text in ("", "~", "null", "Null", "NULL"):
        return None
    if text in ("true", "false"):
        return text == "true"
    if text in ("True", "TRUE", "False", "FALSE"):
        return SpelledBool(text)
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text) and math.isfinite(number := float(text)):
        return number if repr(number) == text else SpelledFloat(text)
    return text


def as_text(value: Any) -> str:
    """A scalar as it was spelled, null as nothing, and a list or a mapping as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, SpelledFloat | SpelledBool):
        return value.text
    if value is None:
        return ""
    return json.dumps(plain(value), ensure_ascii=False)


def _map_leaves(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {key: _map_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_leaves(item, change) for item in value]
    return change(value) if isinstance(value, SpelledFloat | SpelledBool) else value


def plain(value: Any) -> Any:
    """The same tree without spellings."""
    return _map_leaves(value, lambda leaf: float(leaf) if isinstance(leaf, float) else bool(leaf))


def dump_spelled(value: Any) -> str:
    """JSON that keeps spellings, each as `{"$spelled": "1.10"}`."""
    return json.dumps(_map_leaves(value, lambda leaf: {_TAG: leaf.text}))


def load_spelled(text: str) -> Any:
    def restore(mapping: dict[str, Any]) -> Any:
        tagged = len(mapping) == 1 and isinstance(mapping.get(_TAG), str)
        return resolve(mapping[_TAG]) if tagged else mapping

    return json.loads(text, object_hook=restore)


def without_surrogates(text: str) -> str:
    """Text that UTF-8 can hold: half of a surrogate pair becomes the replacement character."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def storable(text: str) -> str:
    """Text that Postgres takes, which also rules out NUL."""
    return without_surrogates(text).replace("\0", "\ufffd")
