"""The stage rules: which stage runs next, and what the execution's result is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from headrace.definition.schema import Goto, Stage
from headrace.model.states import Status


@dataclass(frozen=True, slots=True)
class Course:
    """Where the stages so far have left an execution."""

    resume_at: int = 0
    """Stages before this one are passed over, unless they are `always`."""
    failed: bool = False
    warned: bool = False

    def reaches(self, stages: Sequence[Stage], index: int) -> bool:
        return index >= self.resume_at or stages[index].always

    def after(self, stages: Sequence[Stage], index: int, *, failed: bool) -> "Course":
        """The course once the stage at `index` has ended."""
        rule = stages[index].on_failure if failed else stages[index].on_success
        if rule == "continue":
            return replace(self, warned=self.warned or failed)
        target = len(stages)
        if isinstance(rule, Goto):
            target = next(at for at, stage in enumerate(stages) if stage.name == rule.goto)
        # A clean-up stage cannot bring back stages that an earlier rule has passed over.
        return Course(max(self.resume_at, target), self.failed or failed, self.warned)

    @property
    def result(self) -> Status:
        if self.failed:
            return Status.FAILED
        return Status.FINISHED_WARNING if self.warned else Status.FINISHED_SUCCESS
