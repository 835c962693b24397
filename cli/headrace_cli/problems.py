"""Shows what the server finds wrong in a file, as `FILE:LINE: message`."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from headrace.errors import Invalid
from headrace_cli.client import Refused, describe
from headrace_cli.output import Record, note, show_json


@contextmanager
def problems_in(file: object, as_json: bool) -> Iterator[None]:
    """Inside, a refusal that lists problems is about this file."""
    try:
        yield
    except Refused as refusal:
        if not refusal.problems:
            raise
        if as_json:
            show_json(refusal.document)
            raise typer.Exit(1) from None
        raise Invalid("\n".join(describe(problem, file) for problem in refusal.problems)) from None


def show_warnings(answer: Record, file: object) -> None:
    for warning in answer.get("warnings", ()):
        note(describe({**warning, "message": f"warning: {warning['message']}"}, file))
