"""JSON that comes from outside, and is to become a job's values."""

import json
from typing import Any

from pydantic_core import from_json


def parse_json(text: str) -> Any:
    """Raises `ValueError`, also for what could not be stored: NaN, infinity, endless nesting."""
    value = from_json(text, allow_inf_nan=False)
    # A number such as 1e999 is read as infinity, and only writing it shows that.
    json.dumps(value, allow_nan=False)
    return value
