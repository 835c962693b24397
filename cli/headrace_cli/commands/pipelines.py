"""Pipelines and their settings."""

from pathlib import Path
from typing import Annotated, Any

import typer

from headrace.errors import Invalid
from headrace_cli import drafts
from headrace_cli.client import connect, route
from headrace_cli.groups import listing
from headrace_cli.options import AsJson, HomeOption, Limit, read_text
from headrace_cli.output import show_document, show_done, show_json, show_list, show_record

app = typer.Typer(name="pipelines", help="List, edit and publish pipelines.")
app.add_typer(drafts.app)

Text = Annotated[str | None, typer.Option()]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="Repeat for several.")]
Settings = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Any settings, such as origins, as YAML or JSON."),
]


@listing(app)
def list_pipelines(
    search: Annotated[str | None, typer.Option(help="Text in the code or the title.")] = None,
    tag: Tags = None,
    type: Text = None,
    visibility: Text = None,
    location: Text = None,
    owner: Text = None,
    status: Annotated[str | None, typer.Option(help="Of the last run.")] = None,
    sort: Annotated[str | None, typer.Option(help="A field; -FIELD for descending.")] = None,
    limit: Limit = 100,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """List pipelines, with their last run."""
    filters = {"type": type, "visibility": visibility, "location": location, "owner": owner}
    found = connect(home).first(
        "/pipelines", limit, search=search, tag=tag, status=status, sort=sort, **filters
    )
    fields = ("code", "title", "version", "tags", "last_run.status", "last_run.started_at")
    show_list(found, fields, as_json)


@app.command()
def show(code: str, home: HomeOption = None, as_json: AsJson = False) -> None:
    """Show a pipeline's settings."""
    show_record(connect(home).get(route("pipelines", code)), as_json)


@app.command()
def create(
    code: str,
    title: Text = None,
    description: Text = None,
    tag: Tags = None,
    visibility: Text = None,
    settings: Settings = None,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Create a pipeline, with a draft to fill in."""
    body = _settings(
        settings, code=code, title=title, description=description, tags=tag, visibility=visibility
    )
    made = connect(home).post("/pipelines", body)
    show_done(made, f"Created {made['code']}.", as_json)


@app.command()
def edit(
    code: str,
    title: Text = None,
    description: Text = None,
    tag: Tags = None,
    visibility: Text = None,
    settings: Settings = None,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Change the settings given, and keep the rest."""
    body = _settings(
        settings, title=title, description=description, tags=tag, visibility=visibility
    )
    if not body:
        raise Invalid("Nothing to change: give a setting, such as --title.")
    changed = connect(home).call("PATCH", route("pipelines", code), json=body)
    show_done(changed, f"Changed {', '.join(body)} of {changed['code']}.", as_json)


def _settings(file: Path | None, **options: object) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    return {**(_read_settings(file) if file else {}), **given}


def _read_settings(file: Path) -> dict[str, Any]:
    from ruamel.yaml import YAML, YAMLError

    try:
        # Every scalar stays text as it is spelled, and the server gives it its type.
        found = YAML(typ="base").load(read_text(file))
    except YAMLError as error:
        raise Invalid(f"{file} is not YAML: {' '.join(str(error).split())}") from None
    if not isinstance(found, dict):
        raise Invalid(f"{file} should hold a mapping of settings, such as `title: Sales`.")
    return found


@app.command()
def copy(
    code: str,
    new_code: str,
    title: Text = None,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Copy a pipeline, as a private draft."""
    body = _settings(None, code=new_code, title=title)
    made = connect(home).post(route("pipelines", code, "copy"), body)
    show_done(made, f"Copied {code} to {made['code']}.", as_json)


@app.command()
def export(code: str, home: HomeOption = None, as_json: AsJson = False) -> None:
    """Print a pipeline as a manifest."""
    manifest = connect(home).request("GET", route("pipelines", code, "export")).text
    if as_json:
        show_json({"manifest": manifest})
    else:
        show_document(manifest)


@app.command()
def delete(
    code: str,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Delete a pipeline. The rows that it loaded stay."""
    client = connect(home)
    if not yes:
        typer.confirm(f"Delete the pipeline {code}?", abort=True, err=True)
    client.call("DELETE", route("pipelines", code))
    show_done({"deleted": code}, f"Deleted {code}.", as_json)


@app.command()
def origins(code: str, home: HomeOption = None, as_json: AsJson = False) -> None:
    """List a pipeline's origins."""
    found = list(connect(home).items(route("pipelines", code, "origins")))
    show_list(found, ("code", "title", "variables", "restricted"), as_json)
