"""The audit log."""

import json
from pathlib import Path
from typing import Annotated

import typer

from headrace.errors import Invalid
from headrace_cli.client import connect
from headrace_cli.downloads import save
from headrace_cli.options import AsJson, HomeOption, Limit, Text, Time, given
from headrace_cli.output import show_list

app = typer.Typer()


@app.command()
def audit(
    actor: Text = None,
    action: Annotated[str | None, typer.Option(help="Such as user.create, or user.")] = None,
    target: Text = None,
    since: Time = None,
    until: Time = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Save all as .csv or .jsonl."),
    ] = None,
    limit: Limit = 50,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Show who did what, newest first."""
    filters = given(actor=actor, action=action, target=target, since=since, until=until)
    if output is None:
        found = connect(home).first("/audit", limit, **filters)
        for entry in () if as_json else found:
            entry["details"] = json.dumps(entry["details"], ensure_ascii=False).removeprefix("{}")
        show_list(found, ("at", "actor", "action", "target", "details"), as_json)
        return
    kind = output.suffix.lower().removeprefix(".")
    if kind not in ("csv", "jsonl"):
        raise Invalid(f"The name {str(output)!r} should end in .csv or .jsonl.")
    save(connect(home), "/audit", {**filters, "format": kind}, output)
