"""Decides which waiting executions start, on which workers, and what blocks the others."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from headrace.model.queue import Contender, Vacancy


@dataclass(slots=True)
class Admission:
    admitted: dict[UUID, int] = field(default_factory=dict)
    """Each with its worker."""
    blocked: dict[UUID, list[Contender]] = field(default_factory=dict)
    """Each with those that hold its lock or, if none does, stand before it for that lock."""
    deadlocked: dict[UUID, list[UUID]] = field(default_factory=dict)
    """The youngest waiting member of each cycle of waits, with the cycle from there."""


class _Claims:
    """Executions that hold a lock or stand in line for one, by pipeline."""

    def __init__(self, executions: Iterable[Contender] = ()) -> None:
        self._by_pipeline: dict[int, list[Contender]] = defaultdict(list)
        for execution in executions:
            self.add(execution)

    def add(self, execution: Contender) -> None:
        self._by_pipeline[execution.pipeline_id].append(execution)

    def against(self, execution: Contender) -> list[Contender]:
        return [
            other
            for rival in sorted(execution.rivals)
            for other in self._by_pipeline.get(rival, ())
            if other.id not in execution.ancestors and execution.id not in other.ancestors
        ]


class _Waits:
    """Who cannot end before whom: a blocked one waits for its blockers, a parent for its child."""

    def __init__(self) -> None:
        self._edges: dict[UUID, list[UUID]] = defaultdict(list)

    def add(self, waiter: Contender, blockers: Sequence[Contender]) -> None:
        self._edges[waiter.id] += [blocker.id for blocker in blockers]
        for ancestor in waiter.ancestors:
            self._edges[ancestor].append(waiter.id)

    def remove(self, waiter: UUID) -> None:
        del self._edges[waiter]

    def path(self, start: UUID, goals: Iterable[UUID]) -> list[UUID] | None:
        """A chain of waits from `start` to one of `goals`, without that goal."""
        goals = set(goals)
        paths, seen = [[start]], {start}
        for path in paths:
            for awaited in self._edges.get(path[-1], ()):
                if awaited in goals:
                    return path
                if awaited not in seen:
                    seen.add(awaited)
                    paths.append([*path, awaited])
        return None


def _place(execution: Contender) -> tuple[bool, int, UUID, UUID]:
    """Those under way go first; then by priority and age, a child in its root's place."""
    root = execution.ancestors[0] if execution.ancestors else execution.id
    return not execution.holds_lock, -execution.priority, root, execution.id


def admit(
    waiting: Sequence[Contender], holders: Sequence[Contender], vacancies: Sequence[Vacancy]
) -> Admission:
    admission = Admission()
    free: Mapping[str, dict[int, int]] = defaultdict(dict)
    for vacancy in vacancies:
        free[vacancy.pool][vacancy.worker_id] = vacancy.slots
    held, in_line, waits = _Claims(holders), _Claims(), _Waits()
    contenders = [each for each in waiting if each.rivals and not each.holds_lock]
    for execution in contenders:
        waits.add(execution, held.against(execution))
    # Every cycle passes through a child, since only a parent waits while it holds a lock.
    for execution in sorted(contenders, key=lambda each: each.id, reverse=True):
        if execution.ancestors and (cycle := waits.path(execution.id, [execution.id])):
            admission.deadlocked[execution.id] = cycle
            waits.remove(execution.id)

    for execution in sorted(waiting, key=_place):
        if execution.id in admission.deadlocked:
            continue
        if execution.rivals and not execution.holds_lock:
            # To stand behind one that waits for this one's own family would block both for ever.
            blockers = held.against(execution) or [
                earlier
                for earlier in in_line.against(execution)
                if not execution.ancestors or not waits.path(earlier.id, execution.ancestors)
            ]
            if blockers:
                admission.blocked[execution.id] = blockers
                in_line.add(execution)
                waits.add(execution, blockers)
                continue
        slots = free[execution.pool]
        worker = max(slots, key=slots.__getitem__, default=None)
        if worker is not None and slots[worker] > 0:
            slots[worker] -= 1
            admission.admitted[execution.id] = worker
            if not execution.holds_lock:
                held.add(execution)
    return admission
