"""Batches: what executions changed in tables."""

from typing import Annotated, Any

import typer

from headrace_cli.client import connect, route
from headrace_cli.downloads import Output, export
from headrace_cli.groups import listing
from headrace_cli.options import AsJson, HomeOption, Limit
from headrace_cli.output import cell, show_list, show_record

app = typer.Typer(name="batches", help="What executions changed in tables.")

Table = Annotated[str | None, typer.Option(metavar="CODE", help="Only this table.")]


@listing(app)
def list_batches(
    table: Table = None,
    pipeline: Annotated[str | None, typer.Option(metavar="CODE")] = None,
    origin: Annotated[str | None, typer.Option(metavar="CODE")] = None,
    status: Annotated[str | None, typer.Option(help="COMMITTED, PREVIEWED or FAILED.")] = None,
    execution: Annotated[str | None, typer.Option(metavar="ID")] = None,
    limit: Limit = 20,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """List batches, newest first."""
    filters = {"table": table, "pipeline": pipeline, "origin": origin, "status": status}
    found = connect(home).first("/batches", limit, execution=execution, **filters)
    fields = ("id", "pipeline", "origin", "status", "created_at", "tables")
    show_list(found if as_json else list(map(_worded, found)), fields, as_json)


@app.command()
def show(id: str, home: HomeOption = None, as_json: AsJson = False) -> None:
    """Show a batch."""
    batch = connect(home).get(route("batches", id))
    show_record(batch if as_json else _worded(batch), as_json)


@app.command()
def rows(
    id: str,
    table: Table = None,
    change: Annotated[
        list[str] | None, typer.Option(help="new, updated, deleted, invalid or outside_scope.")
    ] = None,
    limit: Limit = 50,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Print the rows of a batch, with old and new values."""
    found = connect(home).first(route("batches", id, "rows"), limit, table=table, change=change)
    if not as_json:
        found = [{**row, "values": _values(row)} for row in found]
    show_list(found, ("table", "change", "row", "values"), as_json)


@app.command()
def problems(
    id: str,
    table: Table = None,
    limit: Limit = 50,
    output: Output = None,
    home: HomeOption = None,
    as_json: AsJson = False,
) -> None:
    """Print or save the bad values of a batch."""
    client, path = connect(home), route("batches", id, "problems")
    if output:
        export(client, path, {"table": table}, output)
        return
    fields = ("table", "source", "row", "column", "value", "problem", "outcome")
    show_list(client.first(path, limit, table=table), fields, as_json)


def _worded(batch: dict[str, Any]) -> dict[str, Any]:
    tables = []
    for code, counts in batch["tables"].items():
        parts = [f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count]
        tables.append(f"{code}: {', '.join(parts) or 'no rows'}")
    return {**batch, "tables": "; ".join(tables)}


def _values(row: dict[str, Any]) -> dict[str, Any]:
    old, new = row["old"] or row["new"], row["new"] or row["old"]
    return {
        name: value if old[name] == value else f"{cell(old[name])} -> {cell(value)}"
        for name, value in new.items()
    }
