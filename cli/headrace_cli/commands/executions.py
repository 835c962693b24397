"""Watching executions."""

from typing import Annotated

import typer

from headrace.model.states import Status
from headrace_cli.client import connect, route
from headrace_cli.groups import listing
from headrace_cli.options import AsJson, ExecutionId, HomeOption, Limit
from headrace_cli.outcome import duration, finish, jobs_of, show_batches, show_jobs
from headrace_cli.output import show_done, show_json, show_list, show_record

app = typer.Typer(name="executions", help="Watch and cancel executions.")


@listing(app)
def list_executions(
    pipeline: Annotated[str | None, typer.Option(metavar="CODE")] = None,
    status: Annotated[
        list[Status] | None, typer.Option(case_sensitive=False, metavar="STATUS")
    ] = None,
    origin: Annotated[str | None, typer.Option(metavar="CODE")] = None,
    parent: Annotated[str | None, typer.Option(metavar="ID", help="Children of this one.")] = None,
    limit: Limit = 20,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """List executions, newest first."""
    statuses = [one.value for one in status] if status else None
    found = connect(home).first(
        "/executions", limit, pipeline=pipeline, status=statuses, origin=origin, parent=parent
    )
    timed = found if as_json else [{**one, "time": duration(one)} for one in found]
    show_list(timed, ("id", "pipeline", "origin", "status", "created_at", "time"), as_json)


@app.command()
def show(execution: ExecutionId, home: HomeOption = None, as_json: AsJson = False) -> None:
    """Show an execution, with the counts of its batches."""
    client = connect(home)
    found = client.get(route("executions", client.execution_id(execution)))
    if as_json:
        show_json(found)
        return
    show_record({**found, "batches": [batch["id"] for batch in found["batches"]]}, as_json)
    show_batches(found)


@app.command()
def wait(execution: ExecutionId, home: HomeOption = None, as_json: AsJson = False) -> None:
    """Wait for the result, and exit as `headrace run` does."""
    client = connect(home)
    finish(client, client.get(route("executions", client.execution_id(execution))), as_json)


@app.command()
def jobs(execution: ExecutionId, home: HomeOption = None, as_json: AsJson = False) -> None:
    """List an execution's jobs, with their metrics."""
    client = connect(home)
    found = jobs_of(client, client.execution_id(execution))
    (show_json if as_json else show_jobs)(found)


@app.command()
def events(execution: ExecutionId, home: HomeOption = None, as_json: AsJson = False) -> None:
    """List what happened in an execution."""
    client = connect(home)
    found = list(client.items(route("executions", client.execution_id(execution), "events")))
    show_list(found, ("at", "level", "type", "job", "message"), as_json)


@app.command()
def cancel(
    execution: Annotated[str, typer.Argument(help="An execution's id.")],
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Cancel an execution."""
    found = connect(home).post(route("executions", execution, "cancel"))
    show_done(found, f"Execution {found['id']} is {found['status']}.", as_json)
