"""Checks the text of a definition. This runs in a child process: parsing is slow."""

from dataclasses import dataclass

from headrace.access.rules import Touched
from headrace.definition.documents import read_documents
from headrace.definition.salvage import salvage
from headrace.errors import Invalid, Problem
from headrace.jobs.catalogue import catalogue
from headrace.model.scalars import dump_spelled, load_spelled
from headrace.planning.plan import Plan
from headrace.planning.touches import touched_by
from headrace.planning.validation import Findings, Setting, validate


@dataclass(frozen=True, slots=True)
class Checked:
    findings: Findings
    body: str = ""
    """The definition as a version stores it."""


def check_source(source: str, setting: Setting) -> Checked:
    try:
        documents = read_documents(source, setting.limits)
    except Invalid as error:
        return Checked(Findings(error.problems))
    if len(documents) != 1:
        line = documents[1].lines[()] if documents else 1
        return Checked(Findings([Problem("a definition is one YAML document", line=line)]))
    (document,) = documents
    if isinstance(document.value, dict) and "kind" in document.value:
        message = "this is a manifest; a draft holds only what stands under its `definition`"
        return Checked(Findings(document.located([Problem(message, ("kind",))])))
    findings = validate(document.value, setting)
    findings.errors = document.located([*document.problems, *findings.errors])
    findings.warnings = document.located(findings.warnings)
    return Checked(findings, dump_spelled(document.value))


def touched_in(body: str) -> Touched:
    """By as much of the definition as is well-formed."""
    definition, _ = salvage(load_spelled(body))
    return touched_by(Plan(definition, catalogue()).jobs.values())
