"""Running the server: everything at once, or one part."""

from typing import Annotated

import typer

from headrace_cli.home import Home
from headrace_cli.options import AsJson, HomeOption
from headrace_cli.output import say, show_json

app = typer.Typer()


@app.command()
def up(
    home: HomeOption = None,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, envvar="HEADRACE_PORT", help="The API's port; 0 for any free one."
        ),
    ] = 8420,
    workers: Annotated[int, typer.Option(min=0, max=256, help="Worker processes.")] = 1,
) -> None:
    """Start a whole server, with a private Postgres and Redis."""
    from headrace_cli.launch.up import up

    up(Home.at(home), port, workers, say)


@app.command()
def api() -> None:
    """Run the REST API alone."""
    from headrace_api.service import main

    main()


@app.command()
def scheduler() -> None:
    """Run a scheduler alone."""
    from headrace_scheduler.service import main

    main()


@app.command()
def worker() -> None:
    """Run a worker alone."""
    from headrace_worker.service import main

    main()


@app.command()
def migrate(
    new_token: Annotated[
        bool, typer.Option("--new-token", help="Issue another token for the first admin.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Update the database's schema, and make the first admin."""
    from headrace_cli.launch.migration import migrate

    token = migrate(new_token)
    if as_json:
        show_json({"token": token})
        return
    say("The database is up to date.")
    if token:
        say(f"The admin's token, shown only this once: {token}")
