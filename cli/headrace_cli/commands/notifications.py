"""Notices, and what became of them."""

from typing import Annotated

import typer

from headrace_cli.client import connect, route
from headrace_cli.groups import listing
from headrace_cli.options import AsJson, HomeOption, Limit
from headrace_cli.output import show_done, show_list

app = typer.Typer(name="notifications", help="See what was sent, and send again what was not.")


@listing(app)
def list_notifications(
    status: Annotated[str | None, typer.Option(help="pending, sent or failed.")] = None,
    pipeline: Annotated[str | None, typer.Option(metavar="CODE")] = None,
    execution: Annotated[str | None, typer.Option(metavar="ID")] = None,
    limit: Limit = 20,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """List notifications, newest first."""
    filters = {"status": status, "pipeline": pipeline, "execution": execution}
    found = connect(home).first("/notifications", limit, **filters)
    show_list(found, ("id", "subject", "to", "status", "attempts", "due_at", "error"), as_json)


@app.command()
def retry(
    notification: Annotated[str, typer.Argument(help="A notification's id.")],
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Try to send a notification now."""
    found = connect(home).post(route("notifications", notification, "retry"))
    show_done(found, f"Notification {found['id']} to {found['to']} is due now.", as_json)
