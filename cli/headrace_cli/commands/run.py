"""Running a pipeline."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from headrace.errors import Invalid, nearest
from headrace_cli.client import Client, connect, route
from headrace_cli.commands.manifests import describe_change, send_manifest
from headrace_cli.home import Home
from headrace_cli.options import AsJson, HomeOption, pairs, read_text
from headrace_cli.outcome import finish
from headrace_cli.output import note, show_done
from headrace_cli.uploads import upload

app = typer.Typer()

_UNNAMED = ""


@app.command()
def run(
    target: Annotated[
        str, typer.Argument(metavar="CODE|MANIFEST", help="A pipeline, or a file to apply first.")
    ],
    origin: Annotated[str | None, typer.Option(help="Needed if there are several.")] = None,
    var: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A variable.")] = None,
    file: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]PATH", help="A file; a pipeline's only one needs no name."),
    ] = None,
    pipeline: Annotated[
        str | None, typer.Option(metavar="CODE", help="Which of a manifest's pipelines to run.")
    ] = None,
    mode: Annotated[str | None, typer.Option(help="run, or debug to keep all data.")] = None,
    priority: Annotated[int | None, typer.Option(help="Higher starts sooner.")] = None,
    idempotency_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="Requests with one key start one execution.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="Wait for the result.")] = True,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Run a pipeline and show the result.

    With no server running, it starts one for this run. The exit status is 0 if the execution
    finished, 1 if it failed, 3 if it was cancelled, and 4 if it awaits approval.
    """
    from headrace_cli.launch.private import any_server

    variables, paths = pairs("--var", var), _paths(file or [])
    manifest = None if re.fullmatch(r"\w+", target) else read_text(Path(target))
    # A code means nothing to a new home, and a private server would not outlive this command.
    if not wait or (manifest is None and not Home.at(home).token_file.exists()):
        connect(home)
    with any_server(home) as client:
        code = target
        if manifest is not None:
            code = _apply(client, Path(target), manifest, pipeline, as_json)
        if _UNNAMED in paths:
            paths = {_only_file(client, code): paths[_UNNAMED]}
        files = {name: upload(client, path)["id"] for name, path in paths.items()}
        choices = {"origin": origin, "mode": mode, "priority": priority}
        body = {name: value for name, value in choices.items() if value is not None}
        execution = client.call(
            "POST",
            route("pipelines", code, "executions"),
            json={**body, "variables": variables, "files": files},
            headers={"Idempotency-Key": idempotency_key.encode()} if idempotency_key else None,
        )
        if not wait:
            show_done(execution, execution["id"], as_json)
            return
        try:
            finish(client, execution, as_json)
        except KeyboardInterrupt:
            note(f"Cancelling execution {execution['id']}; Ctrl-C again stops waiting for that.")
            finish(client, client.post(route("executions", execution["id"], "cancel")), as_json)


def _paths(given: Sequence[str]) -> dict[str, Path]:
    """Each file by its name, checked before anything is applied or started."""
    if len(given) == 1 and ("=" not in given[0] or Path(given[0]).exists()):
        named = {_UNNAMED: given[0]}
    else:
        named = pairs("--file", given)
    paths = {name: Path(path).expanduser() for name, path in named.items()}
    for path in paths.values():
        if not path.exists() or path.is_dir():
            raise Invalid(f"--file: there is no file {path}.")
    return paths


def _apply(client: Client, file: Path, text: str, wanted: str | None, as_json: bool) -> str:
    """Gives the code of the pipeline to run. If that is unclear, nothing is applied."""
    planned = send_manifest(client, file, text, as_json, dry_run=True)["changes"]
    codes: list[str] = [change["code"] for change in planned if change["kind"] == "pipeline"]
    chosen = [code for code in codes if wanted is None or code.upper() == wanted.upper()]
    if not codes:
        raise Invalid(f"{file} has no pipeline to run; `headrace apply` applies it.")
    if len(chosen) != 1:
        raise Invalid(
            f"Say with --pipeline which one of {file} to run{nearest(wanted or '', codes)}"
        )
    if any(change["action"] != "unchanged" for change in planned):
        for change in send_manifest(client, file, text, as_json, warn=False)["changes"]:
            if change["action"] != "unchanged":
                note(describe_change(change))
    return chosen[0]


def _only_file(client: Client, code: str) -> str:
    names: list[str] = list(client.get(route("pipelines", code))["files"])
    if not names:
        raise Invalid(f"{code} takes no file: leave out --file.")
    if len(names) > 1:
        raise Invalid(f"{code} takes the files {', '.join(names)}: give --file NAME=PATH.")
    return names[0]
