"""Runs functions in warm child processes, and scripts in fresh ones."""

import asyncio
import marshal
import pickle
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, ParamSpec, TypeVar, cast

from headrace.errors import JobFailed
from headrace.sandbox.calls import ACCEPTED, Crashed, Outcome, Refused
from headrace.sandbox.child import Child, Ending, Listener, memory_cause
from headrace.sandbox.spawner import Spawner
from headrace.settings import MIB, Settings

P = ParamSpec("P")
R = TypeVar("R")
Language = Literal["python", "shell"]

IDLE_SECONDS = 180.0
LARGE_BYTES = 256 * MIB
LARGE_IDLE_SECONDS = 2.0
"""A child that has grown large stays just long enough for the next step of the same load."""


class Sandbox:
    """Starts nothing until it is used."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._spawner = Spawner(settings.child_memory_bytes)
        self._idle: dict[Child, asyncio.TimerHandle] = {}

    async def call(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run a module-level function in a child. Cancelling this kills the child.

        A `HeadraceError` is raised here as it was there. Any other failure is a `JobFailed`.
        """
        child = await self._hand_over(pickle.dumps((Path.cwd(), function, args, kwargs)))
        outcome: Outcome
        try:
            outcome, peak_bytes = pickle.loads(await child.receive())
        except (asyncio.IncompleteReadError, ConnectionError):
            raise self._death(await child.wait()) from None
        except BaseException:
            await child.stop()
            raise
        if isinstance(outcome, Crashed):
            # Nothing is known about the state that the exception left behind.
            child.kill()
            raise self._crash(outcome)
        self._rest(child, LARGE_IDLE_SECONDS if peak_bytes > LARGE_BYTES else IDLE_SECONDS)
        if isinstance(outcome, Refused):
            raise outcome.error()
        return cast(R, outcome.value)

    async def run_script(
        self,
        language: Language,
        source: str,
        folder: Path,
        env: Mapping[str, str],
        listener: Listener,
    ) -> Ending:
        """Run a script in a process of its own, which makes `folder`; the caller removes it.

        However this ends, nothing that the script started is left alive.
        """
        child = await self._spawner.spawn()
        try:
            child.listener = listener
            child.entrust(folder)
            child.send(marshal.dumps((language, source, str(folder), dict(env))))
            return await child.wait()
        finally:
            await child.stop()

    async def close(self) -> None:
        for child in list(self._idle):
            self._retire(child)
        await self._spawner.close()

    async def _hand_over(self, request: bytes) -> Child:
        """A child that has taken the request. One that died while idle is passed over."""
        while self._idle:
            child, timer = self._idle.popitem()
            timer.cancel()
            if await _accepts(child, request):
                return child
        child = await self._spawner.spawn()
        child.send(marshal.dumps(("calls", [str(entry) for entry in sys.path])))
        if not await _accepts(child, request):
            raise self._death(await child.wait())
        return child

    def _rest(self, child: Child, seconds: float) -> None:
        self._idle[child] = asyncio.get_running_loop().call_later(seconds, self._retire, child)

    def _retire(self, child: Child) -> None:
        self._idle.pop(child).cancel()
        child.kill()

    def _death(self, ending: Ending) -> JobFailed:
        return JobFailed(ending.explain("the child process", self._settings))

    def _crash(self, crashed: Crashed) -> JobFailed:
        memory = memory_cause(crashed.cause, self._settings)
        error = JobFailed(f"the child process {memory}" if memory else crashed.cause)
        error.add_note(crashed.trace)
        return error


async def _accepts(child: Child, request: bytes) -> bool:
    child.send(request)
    try:
        return await child.replies.read(1) == ACCEPTED
    except ConnectionError:
        return False
    except asyncio.CancelledError:
        await child.stop()
        raise
