"""The small process that every child is forked from.

It starts with a clean environment and is only ever sent descriptors, so that neither the service's
settings nor another job's data lie in the memory that a child inherits.
"""

import atexit
import ctypes
import gc
import marshal
import os
import resource
import signal
import socket
import sys
from importlib import import_module

from headrace.sandbox import keeper, script

DESCRIPTORS = 4
"""What comes with each request: the lifeline, the channel, and the child's stdout and stderr."""
_TORN_DOWN = ("__main__", "builtins", "sys")
_STANDARD_STREAMS_AND_LISTING = 4


def main(memory_bytes: int) -> None:
    """Fork for each request on standard input. Each fork leaves through the interpreter's exit."""
    requests = socket.socket(fileno=os.dup(0))
    _move(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # Scripts return their values as JSON, and the import would take longer than the fork.
    import_module("json")
    # The first call builds all the classes of the syntax tree.
    compile("", "", "exec")
    _spare_modules_at_exit()
    # A collection would write to every inherited object, and so copy the pages that hold them.
    gc.freeze()
    while descriptors := socket.recv_fds(requests, 1, DESCRIPTORS)[1]:
        if os.fork() == 0:
            requests.close()
            lifeline, channel, stdout, stderr = descriptors
            keeper.fork_kept(lifeline, for_child=(channel, stdout, stderr))
            _become_child(channel, stdout, stderr, memory_bytes)
            return
        for descriptor in descriptors:
            os.close(descriptor)


def _spare_modules_at_exit() -> None:
    """Have a script's exit take apart only what the script itself made or imported.

    Taking the inherited modules apart copies every page of them, and is a third of a short script's
    time. This hook is the first to be registered, so it runs after all of the script's own.
    """
    inherited = {name: module for name, module in sys.modules.items() if name not in _TORN_DOWN}
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))

    @atexit.register
    def hide() -> None:
        if _has_open_files():
            # Such a file may be flushed only by taking everything apart.
            gc.unfreeze()
            return
        for name in inherited:
            sys.modules.pop(name, None)


def _has_open_files() -> bool:
    try:
        return len(os.listdir("/dev/fd")) != _STANDARD_STREAMS_AND_LISTING  # noqa: PTH208
    except OSError:
        return True


def _become_child(channel: int, stdout: int, stderr: int, memory_bytes: int) -> None:
    _move(stdout, 1)
    _move(stderr, 2)
    os.set_inheritable(channel, False)
    _lower_limit(resource.RLIMIT_DATA, memory_bytes)
    _lower_limit(resource.RLIMIT_CORE, 0)
    with os.fdopen(channel, "rb") as incoming:
        role, *arguments = marshal.loads(incoming.read(int.from_bytes(incoming.read(8))))
        if role == "calls":
            import_module("headrace.sandbox.calls").serve(incoming, *arguments)
    script.run(role, *arguments)


def _move(descriptor: int, number: int) -> None:
    os.dup2(descriptor, number)
    os.close(descriptor)


def _lower_limit(kind: int, value: int) -> None:
    _, hard = resource.getrlimit(kind)
    if hard == resource.RLIM_INFINITY or value < hard:
        resource.setrlimit(kind, (value, value))
