"""What validation found, as told to an editor from whom some origins are hidden."""

import re
from dataclasses import replace

from headrace.access.caller import Caller
from headrace.access.pipelines import visible_origins
from headrace.errors import Problem
from headrace.planning.validation import Findings
from headrace.store.pipelines import Pipeline

_WORD = re.compile(r"[\w-]+")
_MISFIT = Problem(
    "the variables of an origin that is hidden from you do not fit this definition; ask the owner",
    ("origins",),
)


def as_told(caller: Caller, pipeline: Pipeline, source: str, findings: Findings) -> Findings:
    """A code that the definition itself spells out is no news to its editor."""
    visible = {origin.code for origin in visible_origins(caller, pipeline)}
    hidden = {at: o.code for at, o in enumerate(pipeline.origins) if o.code not in visible}
    if not hidden:
        return findings
    unknown = set(hidden.values()) - set(_WORD.findall(source))

    def told(problem: Problem) -> Problem:
        message = _WORD.sub(
            lambda word: "(hidden)" if word[0] in unknown else word[0], problem.message
        )
        return replace(problem, message=message)

    misfits = (_MISFIT if each.path[1] in hidden else each for each in findings.origin_errors)
    return Findings(
        errors=list(map(told, findings.errors)),
        warnings=list(map(told, findings.warnings)),
        origin_errors=list(dict.fromkeys(misfits)),
    )
