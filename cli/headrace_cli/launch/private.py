"""A server for the length of one command, when none is running."""

import fcntl
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from headrace.errors import Unavailable
from headrace_cli.client import Client, connect, find_server
from headrace_cli.home import Home
from headrace_cli.launch.process import end_with_parent, python_command
from headrace_cli.output import note


def names_a_server(home: Path | None) -> bool:
    """Whether HEADRACE_URL decides which server is meant."""
    return bool(os.environ.get("HEADRACE_URL")) and not home


@contextmanager
def any_server(path: Path | None, workers: int = 1) -> Iterator[Client]:
    """The usual server, or else one started in the home."""
    if names_a_server(path):
        yield connect(None)
        return
    home = Home.at(path)
    home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as held:
        # Commands take turns, or one would stop its server under another that had found it.
        turn = os.open(home.path, os.O_RDONLY)
        held.callback(os.close, turn)
        fcntl.flock(turn, fcntl.LOCK_EX)
        while home.claimed() and not home.address():
            time.sleep(0.05)
        if client := find_server(path):
            held.close()
            yield client
        else:
            yield held.enter_context(_started(home, workers))


@contextmanager
def _started(home: Home, workers: int) -> Iterator[Client]:
    note("No server is running; starting one for this command.")
    with subprocess.Popen(
        python_command(
            "headrace_cli", "up", f"--home={home.path}", "--port=0", f"--workers={workers}"
        ),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: end_with_parent(signal.SIGTERM),
    ) as launcher:
        try:
            assert launcher.stdout
            assert launcher.stderr
            if not (launcher.stdout.readline() and (address := home.address())):
                raise Unavailable(launcher.stderr.read().strip())
            yield Client(*address)
        finally:
            launcher.terminate()
            launcher.communicate()
