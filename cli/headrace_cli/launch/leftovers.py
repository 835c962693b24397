"""Ends what a killed launcher left running in its home."""

import signal
import time
from contextlib import suppress
from pathlib import Path

from headrace_cli.home import Home

_GRACE_SECONDS = 10


def end_leftovers(home: Home) -> None:
    for pid_file in home.pid_file("*").parent.glob("*.pid"):
        _end(home, pid_file)
        pid_file.unlink()


def _end(home: Home, pid_file: Path) -> None:
    import psutil

    with suppress(psutil.Error, ValueError):
        process = psutil.Process(int(pid_file.read_text()))
        # A pid may since have gone to a stranger. Only our own process writes to our log.
        log = str(home.log_file(pid_file.stem).resolve())
        if not any(file.path == log and file.fd == 2 for file in process.open_files()):
            return
        process.send_signal(signal.SIGINT if pid_file.stem == "postgres" else signal.SIGKILL)
        deadline = time.monotonic() + _GRACE_SECONDS
        while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(0.02)
        process.kill()
