"""Groups of commands about one kind of thing."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any

import typer


def listing(app: typer.Typer) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Makes a function the group's `list`, and also what the bare group does."""

    def register(command: Callable[..., None]) -> Callable[..., None]:
        def bare(context: typer.Context, **options: Any) -> None:
            if context.invoked_subcommand is None:
                command(**options)
                return
            # Such as a --home, which if dropped would send the command to another server.
            for parameter in context.command.params:
                source = context.get_parameter_source(parameter.name or "")
                if source and source.name == "COMMANDLINE":
                    context.fail(f"Put {parameter.opts[0]} after `{context.invoked_subcommand}`.")

        own = signature(command)
        first = Parameter("context", Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context)
        vars(bare)["__signature__"] = own.replace(parameters=[first, *own.parameters.values()])
        bare.__annotations__ = {"context": typer.Context, **command.__annotations__}
        app.callback(invoke_without_command=True)(bare)
        return app.command("list")(command)

    return register
