"""API tokens."""

from typing import Annotated

import typer

from headrace_cli.client import Client, connect, route
from headrace_cli.groups import listing
from headrace_cli.options import AsJson, HomeOption, Time, given
from headrace_cli.output import note, show_done, show_list

app = typer.Typer(name="tokens", help="API tokens.")

User = Annotated[str | None, typer.Option(help="Whose; your own, unless given.")]


def _tokens_of(client: Client, user: str | None, *rest: str) -> str:
    return route("users", client.get("/me")["name"] if user is None else user, "tokens", *rest)


@listing(app)
def list_tokens(user: User = None, home: HomeOption = None, as_json: AsJson = False) -> None:
    """List a user's tokens."""
    client = connect(home)
    found = list(client.items(_tokens_of(client, user)))
    show_list(found, ("id", "name", "created_at", "expires_at"), as_json)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="What it is for.")] = "",
    user: User = None,
    expires_in: Annotated[str | None, typer.Option(metavar="DURATION", help="Such as 90d.")] = None,
    expires_at: Time = None,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Make a token, and print it."""
    client = connect(home)
    body = given(name=name, expires_in=expires_in, expires_at=expires_at)
    made = client.post(_tokens_of(client, user), body)
    note(f"Token {made['id']} is shown only this once:")
    show_done(made, made["token"], as_json)


@app.command()
def revoke(id: str, user: User = None, home: HomeOption = None, as_json: AsJson = False) -> None:
    """End a token."""
    client = connect(home)
    client.call("DELETE", _tokens_of(client, user, id))
    show_done({"revoked": id}, f"Revoked token {id}.", as_json)
