"""What commands print. Users' text passes through `harmless`, so it cannot steer a terminal."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from headrace.errors import HeadraceError

Record = Mapping[str, Any]

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"-?[\d,]+(\.\d+)?")


def harmless(text: str) -> str:
    """Control characters, but for newline and tab, are spelled out."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: str = "", end: str = "\n") -> None:
    print(harmless(text), end=end, flush=True)


def note(text: str) -> None:
    """For a person to read, apart from the output that a program may be reading."""
    print(harmless(text), file=sys.stderr, flush=True)


def complain(error: HeadraceError) -> None:
    note(str(error))


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def show_document(text: str) -> None:
    """Exactly as it is stored when piped, so that it can be sent back."""
    if sys.stdout.isatty():
        say(text.removesuffix("\n"))
    else:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))


def cell(value: object) -> str:
    """A value on one line."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case list():
            return ", ".join(map(cell, value))
        case dict():
            return ", ".join(f"{cell(name)}={cell(item)}" for name, item in value.items())
    return harmless(str(value)).replace("\n", "\\n").replace("\t", "\\t")


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, a line for each row, and no value cut short."""
    from rich.cells import cell_len

    lines = [[cell(value) for value in row] for row in (headings, *rows)]
    columns = []
    for column in zip(*lines, strict=True):
        width = max(map(cell_len, column))
        numeric = any(column[1:]) and all(_NUMBER.fullmatch(text) for text in column[1:] if text)
        gaps = ((text, " " * (width - cell_len(text))) for text in column)
        columns.append([gap + text if numeric else text + gap for text, gap in gaps])
    print("\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True)), flush=True)


def show_list(items: Sequence[Record], fields: Sequence[str], as_json: bool) -> None:
    """The `fields` of each item, or the whole items as JSON. `a.b` is a field inside a field."""
    if as_json:
        show_json(items)
    elif items:
        headings = [field.replace(".", " ").replace("_", " ").upper() for field in fields]
        show_table(headings, ([_shown(item, field) for field in fields] for item in items))
    else:
        note("There are none.")


def show_record(record: Record, as_json: bool) -> None:
    """A line for each field that has a value."""
    if as_json:
        show_json(record)
        return
    lines = {name: text for name in record if (text := _shown(record, name))}
    width = max(map(len, lines), default=0)
    for name, text in lines.items():
        say(f"{name:{width}}  {text}")


def show_done(answer: object, message: str, as_json: bool) -> None:
    """The outcome of a change: a sentence, or the server's answer as JSON."""
    if as_json:
        show_json(answer)
    else:
        say(message)


def _shown(record: Record, field: str) -> str:
    value: Any = record
    for name in field.split("."):
        value = (value or {}).get(name)
    is_time = isinstance(value, str) and re.search(r"(^|_)at$", field)
    return local_time(value) if is_time else cell(value)


def local_time(moment: str) -> str:
    from datetime import datetime

    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M:%S}"
