"""Server-wide variables."""

import json
from typing import Annotated

import typer

from headrace.errors import Invalid
from headrace_cli.client import connect, route
from headrace_cli.groups import listing
from headrace_cli.options import AsJson, HomeOption
from headrace_cli.output import show_done, show_list

app = typer.Typer(name="globals", help="Server-wide variables.")


@listing(app)
def list_globals(home: HomeOption = None, as_json: AsJson = False) -> None:
    """List the globals."""
    show_list(list(connect(home).items("/globals")), ("name", "value"), as_json)


@app.command()
def get(name: str, home: HomeOption = None, as_json: AsJson = False) -> None:
    """Print a global's value."""
    found = connect(home).get(route("globals", name))
    value = found["value"]
    show_done(found, value if isinstance(value, str) else json.dumps(value), as_json)


@app.command("set")
def set_global(
    name: str,
    value: str,
    typed: Annotated[
        bool, typer.Option("--typed", help="Read the value as JSON, not as text.")
    ] = False,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Set a global."""
    try:
        body = json.dumps({"value": json.loads(value) if typed else value}, allow_nan=False)
    except ValueError as error:
        raise Invalid(f"{value!r} is not JSON ({error}); without --typed it is text.") from None
    headers = {"Content-Type": "application/json"}
    answer = connect(home).call("PUT", route("globals", name), content=body, headers=headers)
    show_done(answer, f"Set {name}.", as_json)


@app.command()
def delete(name: str, home: HomeOption = None, as_json: AsJson = False) -> None:
    """Delete a global."""
    connect(home).call("DELETE", route("globals", name))
    show_done({"deleted": name}, f"Deleted {name}.", as_json)
