"""The parent of one child. It sees to it that nothing the child started outlives the child.

Its lifeline is a socket to the service. The keeper writes a line when it starts, and another with
the child's exit status when the whole tree is dead. The service may write the child's temporary
folder (`f`) and its deadline (`d`), each ended by NUL. When the service's end closes, for whatever
reason, or the deadline passes, tree and folder both go.
"""

import ctypes
import os
import select
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else lambda *_: 0


def fork_kept(lifeline: int, for_child: Iterable[int]) -> None:
    """Fork, and return in the child alone. This process stays behind as its keeper."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    child = os.fork()
    if child == 0:
        os.close(lifeline)
        os.setsid()
        _prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
        return
    try:
        for descriptor in for_child:
            os.close(descriptor)
        _keep(child, lifeline)
    finally:
        os._exit(0)


def _keep(child: int, lifeline: int) -> None:
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    _tell(lifeline, child)
    unread = b""
    told: dict[bytes, bytes] = {}
    stopping = False
    while (status := _reap(child)) is None and not stopping:
        left = max(float(told[b"d"]) - time.monotonic(), 0) if b"d" in told else None
        ready = select.select([lifeline, signals], [], [], left)[0]
        if lifeline in ready:
            *messages, unread = (unread + (heard := _listen(lifeline))).split(b"\0")
            told.update((message[:1], message[1:]) for message in messages)
            stopping = not heard
        else:
            stopping = not ready or signal.SIGTERM in os.read(signals, 4096)
    if status is None:
        os.kill(child, signal.SIGKILL)
        status = os.waitpid(child, 0)[1]
    _kill_the_rest(child)
    if stopping and b"f" in told:
        import_module("headrace.sandbox.folders").remove(os.fsdecode(told[b"f"]))
    _tell(lifeline, os.waitstatus_to_exitcode(status))
    # A deadline written to a closed socket would make the service lose the status unread.
    while _listen(lifeline):
        pass


def _tell(lifeline: int, number: int) -> None:
    with suppress(ConnectionError):
        os.write(lifeline, b"%d\n" % number)


def _listen(lifeline: int) -> bytes:
    try:
        return os.read(lifeline, 4096)
    except ConnectionError:
        return b""


def _reap(child: int) -> int | None:
    """Collect adopted processes that have ended, and give the child's status if it has too."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == 0:
            return None
        if pid == child:
            return status


def _kill_the_rest(child: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                if not _kill_descendants():
                    return
                os.waitpid(-1, 0)


def _kill_descendants() -> bool:
    """Whether a child of the keeper was killed. One of another user, as under sudo, cannot be."""
    import psutil

    killed = False
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
            killed |= process.ppid() == os.getpid()
    return killed
