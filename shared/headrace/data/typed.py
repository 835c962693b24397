"""Values that have a DuckDB type, as the text that a table unit holds."""

import re

from headrace.model.units import Spelling

_NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\(.*\)")
_MOMENT = re.compile(r"DATE|TIMESTAMP(_N?M?S| WITH TIME ZONE)?")
_OTHER = re.compile(r"BOOLEAN|TIME|INTERVAL")
_NESTED = re.compile(r"(STRUCT|MAP|UNION|TUPLE)\(.*|VARIANT|.*\]", re.DOTALL)


def is_number(sql_type: str | None) -> bool:
    return bool(_NUMBER.fullmatch(sql_type or ""))


def is_moment(sql_type: str | None) -> bool:
    return bool(_MOMENT.fullmatch(sql_type or ""))


def as_text(value: str, sql_type: str) -> str:
    """SQL for the text of `value`, with every digit. Lists and structures become JSON."""
    if _NESTED.fullmatch(sql_type):
        return f"to_json({value})::VARCHAR"
    if sql_type in ("FLOAT", "DOUBLE"):
        return rf"regexp_replace(({value})::VARCHAR, '\.0$', '')"
    return f"nullif(({value})::VARCHAR, '')"


def spelling_of(sql_type: str) -> Spelling | None:
    """How `as_text` spells a type. None for text, which is spelled however it was before."""
    if is_number(sql_type):
        return Spelling(decimal=".", sql_type=sql_type)
    if is_moment(sql_type) or _OTHER.fullmatch(sql_type):
        return Spelling(sql_type=sql_type)
    return None
