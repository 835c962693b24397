"""The commands of `headrace pipelines` that are about drafts and versions."""

from pathlib import Path
from typing import Annotated

import typer

from headrace.errors import Invalid
from headrace_cli.client import connect, describe, route
from headrace_cli.options import AsJson, Comment, HomeOption, Limit, read_text
from headrace_cli.output import say, show_document, show_done, show_json, show_list
from headrace_cli.problems import problems_in, show_warnings

app = typer.Typer()
draft = typer.Typer(name="draft", help="Read or save a draft.", no_args_is_help=True)
app.add_typer(draft)


@draft.command()
def get(code: str, home: HomeOption = None, as_json: AsJson = False) -> None:
    """Print the draft. With --json, its etag too."""
    response = connect(home).request("GET", route("pipelines", code, "draft"))
    if as_json:
        show_json({**response.json(), "etag": response.headers["ETag"]})
    else:
        show_document(response.json()["source"])


@draft.command()
def put(
    code: str,
    file: Annotated[Path, typer.Argument(help="A definition, or - for standard input.")],
    if_match: Annotated[
        str | None, typer.Option(metavar="ETAG", help="Only if the draft still has this etag.")
    ] = None,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Save a draft, valid or not."""
    client, path, source = connect(home), route("pipelines", code, "draft"), read_text(file)
    etag = if_match or client.request("GET", path).headers["ETag"]
    saved = client.call("PUT", path, json={"source": source}, headers={"If-Match": etag.encode()})
    show_done(saved, f"Saved the draft of {code}.", as_json)


@app.command()
def validate(code: str, home: HomeOption = None, as_json: AsJson = False) -> None:
    """List every error in the draft."""
    found = connect(home).post(route("pipelines", code, "validate"))
    if as_json:
        show_json(found)
        raise typer.Exit(1 if found["errors"] else 0)
    show_warnings(found, code)
    if found["errors"]:
        raise Invalid("\n".join(describe(problem, code) for problem in found["errors"]))
    say(f"The draft of {code} is valid.")


@app.command()
def publish(
    code: str, comment: Comment = None, home: HomeOption = None, as_json: AsJson = False
) -> None:
    """Make the draft the next version."""
    client = connect(home)
    with problems_in(code, as_json):
        made = client.post(route("pipelines", code, "publish"), {"comment": comment or ""})
    show_done(made, f"Published version {made['version']} of {code}.", as_json)


@app.command()
def versions(
    code: str,
    number: Annotated[int | None, typer.Argument(help="Print this one's definition.")] = None,
    limit: Limit = 100,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """List the versions, or print one."""
    client = connect(home)
    if number is None:
        found = client.first(route("pipelines", code, "versions"), limit)
        show_list(found, ("version", "published_at", "published_by", "comment"), as_json)
    elif as_json:
        show_json(client.get(route("pipelines", code, "versions", number)))
    else:
        show_document(client.get(route("pipelines", code, "versions", number))["source"])


@app.command()
def diff(
    code: str,
    old: Annotated[str | None, typer.Argument(help="A version. [default: the latest]")] = None,
    new: Annotated[str | None, typer.Argument(help="A version. [default: draft]")] = None,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Compare two versions, or one with the draft."""
    found = connect(home).get(route("pipelines", code, "diff"), **{"from": old, "to": new})
    show_done(found, found["diff"].rstrip("\n") or "They are the same.", as_json)


@app.command()
def restore(code: str, number: int, home: HomeOption = None, as_json: AsJson = False) -> None:
    """Put an earlier version in the draft, ready to publish."""
    restored = connect(home).post(route("pipelines", code, "versions", number, "restore"))
    show_done(restored, f"The draft of {code} is now version {number}; publish to run it.", as_json)
