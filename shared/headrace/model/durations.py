"""Durations as users write them: `500ms`, `1h30m`, or ISO 8601 (`PT1H30M`)."""

import re

_NUMBER = r"([0-9]{1,12}(?:\.[0-9]{1,9})?)"
_UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_SHORT = re.compile("".join(rf"(?:{_NUMBER} ?{unit} ?)?" for unit in _UNITS), re.IGNORECASE)
_ISO = re.compile(
    rf"P(?:{_NUMBER}W)?(?:{_NUMBER}D)?(?:T(?=.)(?:{_NUMBER}H)?(?:{_NUMBER}M)?(?:{_NUMBER}S)?)?",
    re.IGNORECASE,
)
_LONGEST = 3650 * 86400


def parse_duration(text: str) -> float:
    """Seconds. Months and years are refused, since they have no fixed length."""
    match = _SHORT.fullmatch(text.strip()) or _ISO.fullmatch(text.strip())
    if not match or not any(match.groups()):
        raise ValueError(f"{text!r} is not a duration; write it as 500ms, 30s, 1h30m or PT1H30M")
    parts = zip(match.groups(), _UNITS.values(), strict=False)
    seconds = sum(float(number) * unit for number, unit in parts if number)
    if seconds > _LONGEST:
        raise ValueError(f"{text!r} is longer than the limit of 3650d")
    return seconds


def format_duration(seconds: float) -> str:
    left = round(seconds * 1000)
    parts = []
    for unit in ("d", "h", "m", "s", "ms"):
        count, left = divmod(left, round(_UNITS[unit] * 1000))
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or "0s"
