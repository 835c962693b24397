"""Starts the zygote, and asks it for children."""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from headrace.errors import JobFailed
from headrace.sandbox.child import Child

_INHERITED = frozenset(
    {"HOME", "LANG", "LANGUAGE", "LOGNAME", "PATH", "TMPDIR", "TZ", "USER"}
    | {"LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "SSL_CERT_DIR", "SSL_CERT_FILE"}
)
_BOOT = "import sys; from headrace.sandbox.zygote import main; main(int(sys.argv[1]))"


def child_environment(service: Mapping[str, str]) -> dict[str, str]:
    return {k: v for k, v in service.items() if k in _INHERITED or k.startswith("LC_")}


class _Zygote:
    def __init__(self, memory_bytes: int) -> None:
        self.requests, theirs = socket.socketpair()
        self.requests.setblocking(False)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, str(memory_bytes)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=child_environment(os.environ),
                start_new_session=True,
            )

    async def close(self) -> None:
        self.requests.close()
        self._process.kill()
        await asyncio.to_thread(self._process.wait)


class Spawner:
    def __init__(self, memory_bytes: int) -> None:
        self._memory_bytes = memory_bytes
        self._zygote: _Zygote | None = None
        self._turn = asyncio.Lock()
        self._children: set[Child] = set()

    async def spawn(self) -> Child:
        """A new child, which waits to be sent its role."""
        try:
            async with self._turn:
                # The first try fails if the zygote has died since its last use.
                child = await self._try_fork() or await self._try_fork()
        except OSError as error:
            raise JobFailed(f"could not start a child process: {error.strerror}") from error
        if child is None:
            raise JobFailed("could not start a child process; the service's log has the cause")
        return child

    async def close(self) -> None:
        async with self._turn:
            await asyncio.gather(*(child.stop() for child in self._children))
            await self._drop_zygote()

    async def _drop_zygote(self) -> None:
        zygote, self._zygote = self._zygote, None
        if zygote:
            await zygote.close()

    async def _try_fork(self) -> Child | None:
        self._zygote = self._zygote or _Zygote(self._memory_bytes)
        child = await _request_child(self._zygote.requests)
        self._children.add(child)
        child.ended.add_done_callback(lambda _: self._children.discard(child))
        try:
            if await asyncio.shield(child.started):
                return child
        except asyncio.CancelledError:
            child.kill()
            raise
        await self._drop_zygote()
        return None


async def _request_child(zygote: socket.socket) -> Child:
    with ExitStack() as theirs, ExitStack() as ours:
        sent, streams, pipes = [], [], []
        for _ in ("lifeline", "channel"):
            near, far = socket.socketpair()
            sent.append(theirs.enter_context(far).fileno())
            streams.append(await asyncio.open_unix_connection(sock=near, limit=1024 * 1024))
            ours.callback(streams[-1][1].close)
        for _ in ("stdout", "stderr"):
            reading, writing = os.pipe()
            ours.callback(os.close, reading)
            theirs.callback(os.close, writing)
            pipes.append(reading)
            sent.append(writing)
        # A dead zygote shows as a lifeline that closes without a word.
        with suppress(ConnectionError):
            socket.send_fds(zygote, [b"+"], sent)
        ours.pop_all()
        return Child(streams[0], streams[1], pipes[0], pipes[1])
