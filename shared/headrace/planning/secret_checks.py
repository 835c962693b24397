"""Finds the jobs that would send a secret to a host that a run chooses."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from headrace.definition.expressions import BadExpression, Reference, references, templates_in
from headrace.errors import Problem
from headrace.planning.plan import Plan, PlannedJob

OPEN_HOST = (
    "a secret goes only to a host that is spelled out, and this one comes from an expression; "
    "write the host in the URL, or use a connection"
)


def _written_value(reference: Reference, plan: Plan) -> Any:
    """What a `set` job has in the place that `reference` reads. Of others, only a run can tell."""
    giver = plan.jobs.get(reference[1]) if len(reference) > 1 else None
    if giver is None or giver.type.name != "set":
        return None
    written: Any = giver.job.params
    for key in reference[2:]:
        written = written.get(key) if isinstance(written, dict) else None
    return written


def _carries_secret(written: Any, verbatim: tuple[str, ...], plan: Plan) -> bool:
    seen: set[Reference] = set()
    texts = [text for _, text, left_alone in templates_in(written, verbatim) if not left_alone]
    while texts:
        # The check of names reports it.
        with suppress(BadExpression):
            for reference in set(references(texts.pop())) - seen:
                seen.add(reference)
                if reference[0] == "secrets":
                    return True
                if reference[0] == "jobs":
                    texts += [text for _, text, _ in templates_in(_written_value(reference, plan))]
    return False


def secret_problems(job: PlannedJob, plan: Plan) -> Iterator[Problem]:
    if job.open_host and _carries_secret(job.job.params, job.type.verbatim, plan):
        yield Problem(OPEN_HOST, (*job.path, "with", job.open_host))
