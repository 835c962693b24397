"""The `rows` job."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field

from headrace.data.reading.inline import inline_table
from headrace.data.relation import fold
from headrace.definition.expressions import is_template
from headrace.errors import Invalid, Problem, nearest
from headrace.jobs.context import JobContext
from headrace.jobs.declaration import TABLE_OUTPUT, JobType, Result, Surroundings
from headrace.jobs.tabular import table_result
from headrace.model.fields import Label, Strict, shown
from headrace.model.scalars import as_text


class RowsParams(Strict):
    columns: Annotated[list[Label], Field(min_length=1)] | None = None
    """The names of the columns. They may be left out if the rows are mappings."""
    rows: list[Any]
    """Each row, as a list of values or a mapping from column to value."""


async def run(params: RowsParams, ctx: JobContext) -> Result:
    if problems := list(_problems(params.columns, params.rows, written=False)):
        raise Invalid.of(problems)
    columns = params.columns or _keys(params.rows)
    keys = [fold(name) for name in columns]
    rows = [
        [*map({fold(key): value for key, value in row.items()}.get, keys)]
        if isinstance(row, dict)
        else row
        for row in params.rows
    ]
    name, target = f"job {ctx.name!r}", ctx.workspace.new_path(".parquet")
    return await table_result(
        ctx, await ctx.sandbox.call(inline_table, columns, rows, name, target)
    )


def _keys(rows: list[Any]) -> list[str]:
    keys = (key for row in rows if isinstance(row, dict) for key in row)
    return list({fold(key): key for key in keys}.values())


def _problems(columns: list[str] | None, rows: list[Any], written: bool) -> Iterator[Problem]:
    known = Counter(fold(name) for name in columns or ())
    for name, count in known.items():
        if count > 1:
            yield Problem(f"the column {shown(name)} is repeated", ("columns",))
    if not columns and not _keys(rows) and not (written and any(map(is_template, rows))):
        yield Problem("'columns' is required, unless the rows are mappings", ("columns",))
        return
    for index, row in enumerate(rows):
        if isinstance(row, dict):
            for key in row if columns else ():
                if fold(key) not in known:
                    message = f"unknown column {shown(key)}{nearest(key, columns or ())}"
                    yield Problem(message, ("rows", index, key))
        elif not isinstance(row, list) or not columns:
            if not (written and is_template(row)):
                wanted = "a list of values or a mapping" if columns else "a mapping"
                yield Problem(f"should be {wanted}, not {shown(row)}", ("rows", index))
        elif len(row) != len(columns):
            message = f"row {index + 1} has {len(row)} values for {len(columns)} columns"
            yield Problem(message, ("rows", index))


def _check(written: Mapping[str, Any], _: Surroundings) -> Iterator[Problem]:
    columns, rows = written.get("columns", []), written.get("rows")
    if isinstance(columns, list) and isinstance(rows, list) and not any(map(is_template, columns)):
        yield from _problems([as_text(name) for name in columns], rows, written=True)


ROWS = JobType(
    name="rows",
    summary="Gives a table that is written in the definition.",
    group="extractor",
    params=RowsParams,
    run=run,
    example="columns: [code, name]\nrows:\n  - [FR, France]\n  - [NO, Norway]\n",
    outputs=(TABLE_OUTPUT,),
    values={"rows": "How many rows there are."},
    check=_check,
)
