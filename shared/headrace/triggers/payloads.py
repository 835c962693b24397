"""Turns a delivery into what expressions read as `trigger.body` and `trigger.headers`."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from headrace.errors import Invalid
from headrace.executions.values import checked_values
from headrace.settings import Settings

_CREDENTIAL = re.compile(
    r"auth|cookie|sign|\bsig\b|hmac|token|secret|passw|credential|session|jwt|assertion|oidc"
    r"|(?<!idempotency-)key"
)
_GROWTH = 8
"""As JSON, a body can be this many times as long: a control character takes six."""


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _form(text: str) -> Any:
    fields = parse_qs(text, keep_blank_values=True, errors="strict")
    # GitHub's way to send JSON as a form.
    if list(fields) == ["payload"]:
        with suppress(ValueError):
            return _json(fields["payload"][0])
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def _body(raw: bytes, content_type: str) -> Any:
    media_type = content_type.partition(";")[0].strip().lower()
    text = raw.decode("utf-8-sig")
    if not text.strip():
        return {}
    if media_type.endswith("json") and not media_type.endswith("ndjson"):
        return _json(text)
    # `curl -d` calls everything a form.
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return _json(text)
    return _form(text) if media_type == "application/x-www-form-urlencoded" else text


def payload_of(
    headers: Mapping[str, str], raw: bytes, secrets: Sequence[bytes], settings: Settings
) -> dict[str, Any]:
    try:
        body = _body(raw, headers.get("content-type", ""))
    except UnicodeDecodeError as error:
        raise Invalid(f"The body is not UTF-8 ({error.reason}); send it as UTF-8.") from None
    except ValueError as error:
        raise Invalid(f"The body is not JSON, as its Content-Type says: {error}.") from None
    harmless = {
        name: value
        for name, value in headers.items()
        if not _CREDENTIAL.search(name) and not any(each.decode() in value for each in secrets)
    }
    # The limit on a delivery has been applied, and the one on a job's values is not meant for it.
    roomy = settings.model_copy(update={"max_values_bytes": _GROWTH * len(raw) + 1000})
    return {**checked_values({"body": body}, roomy), "headers": harmless}
