"""`read`: files into a table."""

from collections.abc import Iterator, Mapping
from typing import Any

from headrace.data.reading.document import Document
from headrace.data.reading.files import read_files
from headrace.data.reading.options import ReadOptions
from headrace.definition.expressions import is_template
from headrace.errors import JobFailed, Problem
from headrace.jobs.context import JobContext
from headrace.jobs.declaration import TABLE_OUTPUT, JobType, Port, Result, Surroundings
from headrace.jobs.tabular import table_result
from headrace.model.fields import Strict, Text, shown
from headrace.model.units import FilesUnit, StagedFile, UnitKind


class SentFile(Strict):
    """What `${files.NAME}` gives."""

    input: Text
    name: Text | None = None
    size: int | None = None


class ReadParams(ReadOptions):
    file: SentFile | None = None
    """A file that came with the request, as `${files.NAME}`. Without it, the `files` input."""


async def run(params: ReadParams, ctx: JobContext) -> Result:
    files = _files(params, ctx)
    documents = [Document(file.name, await ctx.workspace.fetch(file.key)) for file in files]
    target = ctx.workspace.new_path(".parquet")
    outcome = await ctx.sandbox.call(read_files, documents, params, ctx.settings, target)
    return await table_result(ctx, outcome, files=len(files), bytes=sum(f.size for f in files))


def _files(params: ReadParams, ctx: JobContext) -> list[StagedFile]:
    if params.file is not None:
        if params.file.input not in ctx.files:
            raise JobFailed(f"No file {shown(params.file.input)} came with the request.")
        return [ctx.files[params.file.input]]
    units = [unit for unit in ctx.inputs.get("input", ()) if isinstance(unit, FilesUnit)]
    if files := [file for unit in units for file in unit.files]:
        return files
    raise JobFailed(
        "There is no file to read. Send one, or switch this job off without it, "
        'as in when: "${files.report != none}".'
    )


def _check(written: Mapping[str, Any], _: Surroundings) -> Iterator[Problem]:
    file = written.get("file")
    if isinstance(file, str) and not is_template(file):
        yield Problem(
            f"{shown(file)} is not a file of the request; declare it under `files`, and write "
            '"${files.NAME}"',
            ("file",),
        )


READ = JobType(
    name="read",
    summary="Reads CSV, Excel, JSON, XML or Parquet files, also inside zip or gzip, into a table.",
    group="extractor",
    params=ReadParams,
    run=run,
    example='file: "${files.report}"\nencoding: windows-1252\n',
    inputs=(Port("input", UnitKind.FILES, unless="file"),),
    outputs=(TABLE_OUTPUT,),
    values={"rows": "How many rows were read."},
    check=_check,
)
