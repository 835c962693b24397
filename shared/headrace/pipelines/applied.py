"""What applying a manifest has changed or found."""

from dataclasses import dataclass, field
from typing import Literal

from headrace.errors import Problem
from headrace.triggers.editing import NewSecret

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
