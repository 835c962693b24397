"""Applies a manifest: all of it, or nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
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
from headrace.triggers.editing import NewSecret
from headrace.triggers.following import find_loop, told_loop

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
    secrets: list[NewSecret] = field(default_factory=list)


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
    if old:
        replaced = [spec.kind for spec in entry.pipeline.given()]
        applied.problems += located(await edit.stranded_triggers(desk, old, settings, replaced))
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


async def _store_triggers(
    desk: Desk, entry: PipelineEntry, pipeline: Pipeline, applied: Applied
) -> None:
    for kind, specs in entry.pipeline.given().items():
        try:
            applied.secrets += await desk.triggers_of(pipeline).replace_all(kind, specs)
        except Invalid as error:
            applied.problems += entry.document.located(error.problems)


async def _store(
    desk: Desk, entry: PipelineEntry, old: Pipeline | None, comment: str, applied: Applied
) -> Change:
    connection, sandbox = desk.connection, desk.sandbox
    pipeline = old or await pipelines.get_pipeline(connection, entry.pipeline.code)
    settings, source = _settings(entry, old), await versions.current_source(connection, pipeline)
    before = await pipeline_document(connection, sandbox, pipeline, source) if old else ""
    wanted = replace(pipeline, settings=settings)
    after = await pipeline_document(connection, sandbox, wanted, entry.source or source)
    if before != after:
        await edit.store_settings(desk, pipeline.id, settings)
        if entry.source is not None:
            body = dump_spelled(entry.document.value["definition"])
            await add_version(desk, pipeline, entry.source, body, comment)
        pipeline = await pipelines.get_pipeline(connection, pipeline.code)
    if entry.pipeline.given():
        await _store_triggers(desk, entry, pipeline, applied)
        after = await pipeline_document(connection, sandbox, wanted, entry.source or source)
    if before == after:
        return Change("pipeline", pipeline.code, "unchanged", "", pipeline.version)
    names = (f"{pipeline.code} (stored)", f"{pipeline.code} (manifest)")
    changes = await sandbox.call(diff, before, after, *names)
    action: Action = "updated" if old else "created"
    return Change("pipeline", pipeline.code, action, changes, pipeline.version)


async def _loop_problems(desk: Desk, manifest: Manifest) -> list[Problem]:
    """Only once all are stored, since one manifest may turn an order around."""
    followers = {e.pipeline.code.upper(): e for e in manifest.pipelines if e.pipeline.after}
    loop = await find_loop(desk.connection) if followers else []
    for code in loop:
        if entry := followers.get(code.upper()):
            return entry.document.located([Problem(told_loop(loop, code), ("after",))])
    return []


def _refuse(problems: list[Problem]) -> None:
    if problems:
        raise Invalid.of(sorted(problems, key=lambda problem: problem.line or 0))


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
    _refuse(applied.problems)

    # All exist before any names another in its conflicts or its `after`.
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
        applied.changes.append(await _store(desk, entry, old, options.comment, applied))
    _refuse(applied.problems + await _loop_problems(desk, manifest))
    await (trial.rollback() if options.dry_run else trial.commit())
    return replace(applied, secrets=[]) if options.dry_run else applied
