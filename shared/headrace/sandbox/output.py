"""What a child prints, as whole lines of text."""

import asyncio
import codecs
import os
from collections.abc import Callable

LONGEST_LINE = 64 * 1024
"""In characters. A line that is still unfinished at this length is passed on in pieces."""
_CHUNK_BYTES = 64 * 1024
_LARGEST_PIPE_BYTES = 1024 * 1024


class Lines:
    """Cuts a stream of bytes at line ends."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""

    def feed(self, data: bytes) -> str:
        """The lines that `data` completes, each with its line feed. No data ends the stream."""
        text = self._unfinished + self._decoder.decode(data, final=not data)
        cut = text.rfind("\n") + 1
        whole, self._unfinished = text[:cut], text[cut:]
        if self._unfinished and (not data or len(self._unfinished) > LONGEST_LINE):
            whole, self._unfinished = f"{text}\n", ""
        return whole.replace("\r\n", "\n")


class Pipe:
    """Reads one of a child's output streams, a chunk for each turn of the event loop."""

    def __init__(self, descriptor: int, deliver: Callable[[str], None]) -> None:
        self._descriptor = descriptor
        self._deliver = deliver
        self._lines = Lines()
        self._loop = asyncio.get_running_loop()
        os.set_blocking(descriptor, False)
        self._loop.add_reader(descriptor, self._read, _CHUNK_BYTES)

    def close(self) -> None:
        """Take what is left without waiting for the end, which a stray process could put off."""
        try:
            self._read(_LARGEST_PIPE_BYTES)
            self._pass_on(b"")
        finally:
            self._loop.remove_reader(self._descriptor)
            os.close(self._descriptor)

    def _read(self, size: int) -> None:
        try:
            data = os.read(self._descriptor, size)
        except BlockingIOError:
            return
        if not data:
            self._loop.remove_reader(self._descriptor)
        self._pass_on(data)

    def _pass_on(self, data: bytes) -> None:
        if lines := self._lines.feed(data):
            self._deliver(lines)
