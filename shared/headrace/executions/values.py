"""The small JSON values that jobs return and globals hold."""

import json
from typing import Any

from pydantic_core import from_json

from headrace.errors import Invalid, TooLarge
from headrace.model.scalars import without_surrogates
from headrace.settings import Settings


def checked_values(values: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """The values as they would be read back from Postgres, or the reason why they could not be."""
    if not values:
        return {}
    try:
        text = without_surrogates(json.dumps(values, ensure_ascii=False, allow_nan=False)).encode()
        if len(text) > settings.max_values_bytes:
            raise TooLarge(f"The values are past {settings.limit('max_values_bytes')}.")
        # The brackets stand for what will be around the values, which also counts toward nesting.
        readable: dict[str, Any] = from_json(b"[[[[" + text + b"]]]]")[0][0][0][0]
    except (ValueError, TypeError, RecursionError) as error:
        raise Invalid(f"The values cannot be stored as JSON: {error}") from None
    return readable
