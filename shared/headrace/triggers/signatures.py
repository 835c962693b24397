"""A webhook's secret, and the three ways in which a sender proves to know it."""

import base64
import hmac
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence

from headrace.errors import Unauthenticated

_PREFIX = b"whsec_"
TOLERANCE_SECONDS = 300


def new_secret() -> bytes:
    """In the form that Standard Webhooks asks for, and of a length that needs no padding."""
    return _PREFIX + base64.b64encode(secrets.token_bytes(33))


def _sent(text: str) -> bytes:
    """A header's value as the bytes that came."""
    return text.encode("latin-1")


def _require_match(given: Iterable[str], expected: Sequence[bytes], fault: str) -> None:
    if not any(hmac.compare_digest(_sent(one), other) for one in given for other in expected):
        raise Unauthenticated(fault)


def _check_github(signature: str, body: bytes, known: Sequence[bytes]) -> None:
    _require_match(
        [signature.lower()],
        [b"sha256=" + hmac.digest(secret, body, "sha256").hex().encode() for secret in known],
        "The signature in X-Hub-Signature-256 does not match. It should be `sha256=` and the "
        "hexadecimal HMAC-SHA256 of the body, byte for byte, under this webhook's secret.",
    )


def _check_standard(
    headers: Mapping[str, str], body: bytes, known: Sequence[bytes], now: float
) -> None:
    message_id, timestamp = headers.get("webhook-id"), headers.get("webhook-timestamp", "")
    if not message_id or not re.fullmatch(r"[0-9]{1,15}", timestamp):
        raise Unauthenticated(
            "A webhook-signature needs a webhook-id and a webhook-timestamp in whole seconds."
        )
    signed = _sent(f"{message_id}.{timestamp}.") + body
    keys = [base64.b64decode(secret.removeprefix(_PREFIX)) for secret in known]
    _require_match(
        headers["webhook-signature"].split(),
        [b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256")) for key in keys],
        "No signature in webhook-signature matches this body and this webhook's secret.",
    )
    if (gap := abs(now - int(timestamp))) > TOLERANCE_SECONDS:
        raise Unauthenticated(
            f"The webhook-timestamp is {gap:,.0f} seconds from now, past the limit of "
            f"{TOLERANCE_SECONDS}; sign the delivery again, or correct the sender's clock."
        )


def verify(headers: Mapping[str, str], body: bytes, known: Sequence[bytes], now: float) -> None:
    """Header names are in lower case. A signature that is sent must be right."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if "webhook-signature" in headers:
        _check_standard(headers, body, known, now)
    elif "x-hub-signature-256" in headers:
        _check_github(headers["x-hub-signature-256"], body, known)
    elif scheme.lower() == "bearer":
        _require_match([token.strip()], known, "The bearer token is not this webhook's secret.")
    else:
        raise Unauthenticated(
            "Send a signature in X-Hub-Signature-256 or webhook-signature, "
            "or the webhook's secret in `Authorization: Bearer SECRET`."
        )
