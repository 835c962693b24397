"""Fires the schedules whose time has come."""

from dataclasses import dataclass, field
from datetime import datetime

from headrace.definition.timing import timing_of
from headrace.definition.triggers import Schedule
from headrace.executions.plans import Plans
from headrace.executions.start import once_for
from headrace.planning.ticks import TICKS_PER_TURN, Turn, action_for, take_turn
from headrace.store import schedules
from headrace.store.database import Connection
from headrace.store.firings import Firing, Outcome, add_firings
from headrace.store.schedules import Position
from headrace.store.triggers import Trigger
from headrace.triggers.firing import Starter

_SCHEDULES_AT_ONCE = 25


@dataclass(slots=True)
class _Ticking:
    """One schedule's turn."""

    starter: Starter
    trigger: Trigger[Schedule]
    position: Position
    running: bool
    firings: list[Firing] = field(default_factory=list)

    def _note(self, tick: datetime, outcome: Outcome, reason: str) -> None:
        self.firings.append(Firing(self.trigger.id, outcome, reason, tick=tick))

    async def _start(self, tick: datetime) -> None:
        once = once_for("schedule", self.trigger.id, tick.timestamp())
        firing = await self.starter.try_start(self.trigger, {}, once, tick)
        self.firings.append(firing)
        if firing.outcome == "started":
            self.position.last_execution_id, self.running = firing.execution_id, True

    async def _take(self, turn: Turn) -> None:
        schedule, position = self.trigger.spec, self.position
        position.next_at = turn.next_at
        if turn.missed:
            until = turn.ticks[0] if turn.ticks else turn.next_at
            others = f", and any others before {until.isoformat()}," if until else ""
            reason = f"This tick{others} passed while no scheduler was working"
            self._note(turn.missed, "missed", f"{reason} (missed: {schedule.missed}).")
        for tick in turn.ticks:
            match action_for(schedule, turn, busy=self.running or position.queued > 0):
                case "start":
                    await self._start(tick)
                case "queue":
                    position.queued += 1
                    self._note(tick, "queued", "It starts when the executions before it end.")
                case "skip":
                    last = position.last_execution_id
                    reason = f"The execution {last} was unfinished (overlap: skip)."
                    self._note(tick, "skipped", reason)

    async def run(self, now: datetime, missed_until: datetime) -> None:
        trigger, due = self.trigger, self.trigger.next_at
        if trigger.queued and not self.running:
            # A tick that came twice, since clocks differ, is counted twice but has one row.
            oldest = await schedules.oldest_queued(self.starter.connection, trigger.id)
            self.position.queued = trigger.queued - 1 if oldest else 0
            if oldest:
                await self._start(oldest)
        if due is None or due > now:
            return
        try:
            turn = take_turn(trigger.spec, timing_of(trigger.spec, due), due, now, missed_until)
        except Exception as error:
            # Whatever it is, it must not stop the other schedules.
            self._note(due, "error", str(error))
            await self.starter.pause(trigger, f"Its times cannot be worked out: {error}")
        else:
            await self._take(turn)


async def fire_due(
    connection: Connection, plans: Plans, now: datetime, missed_until: datetime
) -> bool:
    """Some of them, and says whether there were any.

    A tick's execution, its record and the schedule's new position commit together.
    """
    due = await schedules.lock_due(connection, now, _SCHEDULES_AT_ONCE)
    if not due:
        return False
    last_ones = [each.last_execution_id for each in due if each.last_execution_id]
    running = await schedules.unfinished(connection, last_ones)
    starter, turns = Starter(connection, plans), []

    def place(trigger: Trigger[Schedule]) -> tuple[bool, datetime]:
        tick = trigger.next_at or now
        return trigger.spec.missed == "all" and tick <= missed_until, tick

    for trigger in sorted(due, key=place):
        last = trigger.last_execution_id
        position = Position(trigger.id, trigger.next_at, trigger.queued, last)
        turns.append(_Ticking(starter, trigger, position, last in running))
        await turns[-1].run(now, missed_until)
        # The leader cannot renew its lease during this transaction, so a backlog takes many.
        if sum(len(turn.firings) for turn in turns) >= TICKS_PER_TURN:
            break
    await add_firings(connection, [firing for turn in turns for firing in turn.firings])
    await schedules.set_positions(connection, [turn.position for turn in turns])
    for trigger_id in starter.paused:
        await schedules.drop_queue(connection, trigger_id)
    return True
