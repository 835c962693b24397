"""What the rules need to know about a pipeline and an execution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar
from uuid import UUID


class GuardedOrigin(Protocol):
    @property
    def code(self) -> str: ...
    @property
    def restricted(self) -> bool: ...


class GuardedSettings(Protocol):
    @property
    def visibility(self) -> str: ...
    @property
    def location(self) -> str | None: ...
    @property
    def conflicts(self) -> Sequence[str]: ...
    @property
    def run_as(self) -> str | None: ...


Origin_co = TypeVar("Origin_co", bound=GuardedOrigin, covariant=True)


class PipelineWith(Protocol[Origin_co]):
    """A stored pipeline fits as it is."""

    @property
    def code(self) -> str: ...
    @property
    def owner_id(self) -> int: ...
    @property
    def settings(self) -> GuardedSettings: ...
    @property
    def origins(self) -> Sequence[Origin_co]: ...


GuardedPipeline = PipelineWith[GuardedOrigin]


@dataclass(frozen=True, slots=True)
class GuardedExecution:
    id: UUID
    pipeline: GuardedPipeline
    origin: str
    executed_by: int
