"""The service's end of one child process."""

import asyncio
import os
import re
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from headrace.model.states import Level
from headrace.sandbox.output import Pipe
from headrace.settings import Settings

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Listener = Callable[[str, Level], None]

_TAIL_LINES = 10
_TAIL_CHARACTERS = 2000
_OUT_OF_MEMORY = re.compile(
    r"MemoryError|OutOfMemory|out of memory|bad_alloc|cannot allocate|memory allocation of"
    r"|memory exhausted",
    re.IGNORECASE,
)


def memory_cause(message: str, settings: Settings) -> str | None:
    """If a child's message says that it met its memory cap, the same in the user's terms."""
    if _OUT_OF_MEMORY.search(message):
        return f"ran out of memory at {settings.limit('child_memory_bytes')}"
    return None


@dataclass(frozen=True, slots=True)
class Ending:
    status: int
    """The exit status, or a signal's number with a minus sign."""
    last_errors: str

    def explain(self, subject: str, settings: Settings) -> str:
        how = f"exited with status {self.status}"
        if self.status < 0:
            names = {known.value: known.name for known in signal.Signals}
            how = f"was killed by {names.get(-self.status, f'signal {-self.status}')}"
        if memory := memory_cause(self.last_errors, settings):
            how = f"{memory} and {how}"
        return f"{subject} {how}" + (f":\n{self.last_errors}" if self.last_errors else "")


class Child:
    def __init__(self, lifeline: Streams, channel: Streams, stdout: int, stderr: int) -> None:
        self.listener: Listener = lambda lines, level: None
        self.replies, self._requests = channel
        self._from_keeper, self._to_keeper = lifeline
        self._errors = ""
        self._pipes = (Pipe(stdout, self._on_stdout), Pipe(stderr, self._on_stderr))
        self.started = asyncio.create_task(self._hear())
        """Gives the child's process id, or None if it was never forked."""
        self._killed = False
        self.ended = asyncio.create_task(self._watch())
        """Done once the child and all that it started are dead, and their output is read."""

    def send(self, message: bytes) -> None:
        if not self._requests.is_closing():
            self._requests.writelines((len(message).to_bytes(8), message))

    async def receive(self) -> bytes:
        size = int.from_bytes(await self.replies.readexactly(8))
        return await self.replies.readexactly(size)

    def entrust(self, folder: Path) -> None:
        """Have the keeper remove this folder if the service dies before the child."""
        self._instruct(b"f" + os.fsencode(folder))

    def expire_at(self, deadline: float) -> None:
        """Have the keeper kill the child at this monotonic time, even if the service is frozen."""
        self._instruct(b"d%f" % deadline)

    def _instruct(self, message: bytes) -> None:
        if not self._killed and not self._to_keeper.is_closing():
            self._to_keeper.write(message + b"\0")

    def kill(self) -> None:
        self._killed = True
        if not self._to_keeper.is_closing():
            with suppress(OSError):
                self._to_keeper.write_eof()

    async def wait(self) -> Ending:
        return await asyncio.shield(self.ended)

    async def stop(self) -> Ending:
        self.kill()
        return await self.wait()

    async def _hear(self) -> int | None:
        try:
            return int(await self._from_keeper.readuntil())
        except (asyncio.IncompleteReadError, ConnectionError):
            return None

    async def _watch(self) -> Ending:
        try:
            pid = await self.started
            status = await self._hear()
            if pid and status is None:
                # The keeper itself was killed, so its work falls to us.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(pid, signal.SIGKILL)
        finally:
            self._to_keeper.close()
            self._requests.close()
            for pipe in self._pipes:
                pipe.close()
        last_errors = "\n".join(self._errors.strip().split("\n")[-_TAIL_LINES:])
        return Ending(-signal.SIGKILL if status is None else status, last_errors)

    def _on_stdout(self, lines: str) -> None:
        self.listener(lines, Level.INFO)

    def _on_stderr(self, lines: str) -> None:
        self._errors = (self._errors + lines)[-_TAIL_CHARACTERS:]
        self.listener(lines, Level.WARNING)
