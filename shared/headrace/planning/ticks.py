"""Decides what becomes of the ticks that have come for a schedule."""

from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Literal

from headrace.definition.timing import SECOND, Timing, next_tick
from headrace.definition.triggers import Schedule

TICKS_PER_TURN = 100
"""So that one schedule with much to catch up holds up no other."""

Action = Literal["start", "queue", "skip"]


@dataclass(frozen=True, slots=True)
class Turn:
    missed: datetime | None
    """From this tick on, none runs before the first of `ticks`, or else `next_at`."""
    ticks: list[datetime]
    next_at: datetime | None
    catching_up: bool


def _latest(timing: Timing, tick: datetime, now: datetime) -> datetime:
    """The last tick up to `now`, by bisection: an outage may span millions."""
    end = now
    while end - tick > SECOND:
        middle = tick + (end - tick) / 2
        found = next_tick(timing, middle)
        tick, end = (found, end) if found and found <= now else (tick, middle)
    return max([tick, *takewhile(lambda each: each <= now, timing.ticks(tick))])


def take_turn(
    schedule: Schedule, timing: Timing, due: datetime, now: datetime, missed_until: datetime
) -> Turn:
    """`due` is the oldest tick that nothing has become of. Up to `missed_until` they are missed."""
    late = due <= missed_until
    first: datetime | None = due
    if late and schedule.missed == "latest":
        first = _latest(timing, due, now)
    elif late and schedule.missed == "none":
        first = next_tick(timing, missed_until)
    ticks: list[datetime] = []
    following, next_at = timing.ticks(first or now), first
    while next_at and next_at <= now and len(ticks) < TICKS_PER_TURN:
        ticks.append(next_at)
        next_at = next(following, None)
    return Turn(None if first == due else due, ticks, next_at, late and schedule.missed == "all")


def action_for(schedule: Schedule, turn: Turn, *, busy: bool) -> Action:
    """`busy`: its last execution is unfinished, or older ticks are queued."""
    if not busy or schedule.overlap == "allow":
        return "start"
    # Skipping them would make `missed: all` mean the first one only.
    return "queue" if schedule.overlap == "queue" or turn.catching_up else "skip"
