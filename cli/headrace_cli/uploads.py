"""Sends files to the server."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import BinaryIO

from headrace_cli.client import Client
from headrace_cli.output import Record, cell

_WORTH_A_BAR_BYTES = 4 * 1024**2


def upload(client: Client, file: Path) -> Record:
    name = os.fsencode(file.name).decode(errors="replace")
    with _opened(file) as content:
        uploaded: Record = client.call("POST", "/uploads", files={"file": (name, content)})
    return uploaded


@contextmanager
def _opened(file: Path) -> Iterator[BinaryIO]:
    with ExitStack() as held:
        content: BinaryIO = held.enter_context(file.open("rb"))
        # A request states its length, which a pipe does not know.
        if not stat.S_ISREG(os.fstat(content.fileno()).st_mode):
            pipe, content = content, held.enter_context(TemporaryFile())
            copyfileobj(pipe, content)
            content.seek(0)
        size = os.fstat(content.fileno()).st_size
        if sys.stderr.isatty() and size >= _WORTH_A_BAR_BYTES:
            from rich import console, progress

            label = progress.TextColumn("{task.description}", markup=False)
            bar = progress.Progress(
                *(label, progress.BarColumn(), progress.DownloadColumn()),
                console=console.Console(stderr=True),
                transient=True,
            )
            held.enter_context(bar)
            content = bar.wrap_file(content, size, description=f"Uploading {cell(file.name)}")
        yield content
