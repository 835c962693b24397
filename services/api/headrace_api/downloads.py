"""Answers that are files, which are made in a folder of their own and then streamed."""

import asyncio
import shutil
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi.responses import FileResponse
from starlette.types import Receive, Scope, Send

from headrace.data.exports import Format


class _Download(FileResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            await asyncio.to_thread(shutil.rmtree, Path(self.path).parent, ignore_errors=True)


async def download(
    name: str, kind: Format, make: Callable[[Path], Awaitable[None]]
) -> FileResponse:
    """`make` writes the file, and may use its folder. A slow client thus holds no connection."""
    folder = Path(tempfile.mkdtemp(prefix="headrace-download-"))
    path = folder / f"result.{kind}"
    try:
        await make(path)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return _Download(path, media_type=kind.media_type, filename=f"{name}.{kind}")
