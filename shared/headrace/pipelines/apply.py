"""Applies a manifest: all of it, or nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from headrace.definition.pipeline import PipelineSettings
from headrace.definition.sources import diff
from headrace.errors import Invalid, Problem
from headrace.model.scalars import dump_spelled
from headrace.model.tables import Table
from headrace.pipelines import edit
from headrace.pipelines.desk import Desk
from headrace.pipelines.export import pipeline_document
from headrace.pipelines.manifest import Manifest, PipelineEntry
from headrace.pipelines.publish import add_version
from headrace.planning.validation import validate
from headrace.store import pipelines, versions
from headrace.store.pipelines import Pipeline
from headrace.store.tables import all_tables
from headrace.tables.define import define_table

Action = Literal["created", "updated", "unchanged"]


@dataclass(frozen=True, slots=True)
class Change:
    kind: str
    code: str
    action: Action
    diff: str
    version: int | None = None


@dataclass(slots=True)
class Applied:
    changes: list[Change] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ApplyOptions:
    comment: str = ""
    dry_run: bool = False
    allow_data_loss: bool = False


async def _apply_tables(
    desk: Desk, manifest: Manifest, options: ApplyOptions, applied: Applied
) -> Mapping[str, Table]:
    tables = await all_tables(desk.connection)
    tables |= {entry.table.code.upper(): entry.table for entry in manifest.tables}
    # In the order in which commits lock them.
    for entry in sorted(manifest.tables, key=lambda entry: entry.table.code.upper()):
        try:
            async with desk.connection.transaction():
                change = await define_table(
                    desk.connection,
                    entry.table,
                    others=tables,
                    allow_data_loss=options.allow_data_loss,
                )
            applied.changes.append(Change("table", entry.table.code, change.action, change.diff))
        except Invalid as error:
            applied.problems += entry.document.located(error.problems)
    return tables


def _settings(entry: PipelineEntry, old: Pipeline | None) -> PipelineSettings:
    if old is None:
        return edit.first_settings(entry.pipeline.code, entry.pipeline)
    return old.settings.changed_by(entry.pipeline)


async def _check(
    desk: Desk,
    entry: PipelineEntry,
    old: Pipeline | None,
    tables: Mapping[str, Table],
    applied: Applied,
) -> None:
    settings, located = _settings(entry, old), entry.document.located
    if entry.source is not None:
        setting = desk.setting(entry.pipeline.code, settings, tables)
        findings = await desk.sandbox.call(validate, entry.document.value["definition"], setting)
        errors = [problem.under("definition") for problem in findings.errors]
        applied.problems += located([*errors, *findings.origin_errors])
        applied.warnings += located(problem.under("definition") for problem in findings.warnings)
    elif old is None:
        applied.problems += located([Problem("a new pipeline needs a `definition`")])
    else:
        applied.problems += located(await edit.misfits(desk, old, settings))


async def _store(desk: Desk, entry: PipelineEntry, old: Pipeline | None, comment: str) -> Change:
    pipeline = old or await pipelines.get_pipeline(desk.connection, entry.pipeline.code)
    settings, source = (
        _settings(entry, old),
        await versions.current_source(desk.connection, pipeline),
    )
    before = pipeline_document(pipeline.code, pipeline.settings, source) if old else ""
    after = pipeline_document(pipeline.code, settings, entry.source or source)
    if before == after:
        return Change("pipeline", pipeline.code, "unchanged", "", pipeline.version)
    await edit.store_settings(desk, pipeline.id, settings)
    version = pipeline.version
    if entry.source is not None:
        body = dump_spelled(entry.document.value["definition"])
        version = await add_version(desk, pipeline, entry.source, body, comment)
    names = (f"{pipeline.code} (stored)", f"{pipeline.code} (manifest)")
    changes = await desk.sandbox.call(diff, before, after, *names)
    return Change("pipeline", pipeline.code, "updated" if old else "created", changes, version)


async def apply(desk: Desk, manifest: Manifest, options: ApplyOptions) -> Applied:
    """Raises `Invalid` with every problem. A dry run does all the same work, and undoes it."""
    connection, applied = desk.connection, Applied(problems=list(manifest.problems))
    trial = connection.transaction()
    await trial.start()
    tables = await _apply_tables(desk, manifest, options, applied)
    codes = [entry.pipeline.code for entry in manifest.pipelines]
    stored = await pipelines.find_pipelines(connection, codes)
    entries = [(entry, stored.get(entry.pipeline.code.upper())) for entry in manifest.pipelines]
    codes += await pipelines.all_codes(connection)
    for entry, old in entries:
        applied.problems += entry.document.located(edit.conflict_problems(entry.pipeline, codes))
        await _check(desk, entry, old, tables, applied)
    if applied.problems:
        raise Invalid.of(sorted(applied.problems, key=lambda problem: problem.line or 0))

    # All exist before any names another in its conflicts.
    for entry, old in entries:
        if old is None:
            await pipelines.add_pipeline(
                connection,
                entry.pipeline.code,
                desk.caller.id,
                _settings(entry, old),
                entry.source or "",
            )
    for entry, old in entries:
        applied.changes.append(await _store(desk, entry, old, options.comment))
    await (trial.rollback() if options.dry_run else trial.commit())
    return applied
