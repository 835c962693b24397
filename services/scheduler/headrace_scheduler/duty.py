"""What the duties have in common: a pass, repeated on a signal or after a while."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from arq.connections import ArqRedis

from headrace.bus import redis as bus
from headrace.executions.plans import Plans
from headrace.logs import log
from headrace.settings import Settings
from headrace.store import database
from headrace.store.database import Pool

_AFTER_A_FAULT = 0.5


@dataclass(frozen=True, slots=True)
class Parts:
    scheduler_id: int
    settings: Settings
    pool: Pool
    redis: ArqRedis
    plans: Plans


class Duty:
    words: ClassVar[tuple[str, ...]] = ()
    """The signals that start a pass."""
    sweep_seconds: ClassVar[float] = 5
    """The longest time between passes, in case a signal is lost."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self._due = asyncio.Event()

    async def run_pass(self) -> float | None:
        """Gives the seconds until the next pass is needed, if it knows."""
        raise NotImplementedError

    def hear(self, words: list[str]) -> None:
        if any(word in words for word in self.words):
            self._due.set()

    async def repeat(self) -> None:
        """For ever: no fault of one pass ends the duty."""
        while True:
            self._due.clear()
            try:
                pause = await self.run_pass()
            except (*database.OUTAGES, *database.LOST_RACES, *bus.OUTAGES) as error:
                log.warning("pass put off", duty=type(self).__name__, error=repr(error))
                await asyncio.sleep(_AFTER_A_FAULT)
                continue
            except Exception:
                log.exception("pass failed", duty=type(self).__name__)
                await asyncio.sleep(_AFTER_A_FAULT)
                continue
            pause = self.sweep_seconds if pause is None else min(pause, self.sweep_seconds)
            if pause > 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await self._due.wait()
