"""Options that many commands take, and the reading of their values."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from headrace.errors import Invalid

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
HomeOption = Annotated[
    Path | None,
    typer.Option(
        "--home", metavar="DIR", help="The server's folder. [default: $HEADRACE_HOME or .headrace]"
    ),
]
Limit = Annotated[int, typer.Option(min=0, help="The most to show; 0 for all.")]
ExecutionId = Annotated[
    str, typer.Argument(help="An execution's id, or a pipeline's code for its latest execution.")
]
Comment = Annotated[str | None, typer.Option("--comment", "-m", help="Why, for the history.")]


def pairs(option: str, given: Iterable[str] | None) -> dict[str, str]:
    """The values of a repeated `--option NAME=VALUE`."""
    found: dict[str, str] = {}
    for pair in given or ():
        name, equals, value = pair.partition("=")
        if not name or not equals:
            raise Invalid(f"{option} {pair!r} should read NAME=VALUE.")
        if name in found:
            raise Invalid(f"{option} gives {name!r} twice: keep one.")
        found[name] = value
    return found


def read_text(file: Path) -> str:
    """A UTF-8 file, or standard input for `-`."""
    content = sys.stdin.buffer.read() if file == Path("-") else file.read_bytes()
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Invalid(f"{file}:{line}: this is not UTF-8 text; save the file as UTF-8.") from None
