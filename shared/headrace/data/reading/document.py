"""One file to read, its text, and what a reader has at hand."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO
from uuid import uuid4

from headrace.data.reading.options import ReadOptions
from headrace.errors import JobFailed

CHUNK = 1 << 18


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    """As errors call it. Inside an archive: `reports.zip/may.csv`."""
    path: Path


@dataclass(frozen=True, slots=True)
class Reading:
    options: ReadOptions
    scratch: Path
    """A folder that is removed when the reading ends."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def new_path(self) -> Path:
        return self.scratch / uuid4().hex


@contextmanager
def open_text(document: Document, encoding: str | None) -> Iterator[TextIO]:
    """The text without a byte-order mark, and with `\\n` for every kind of line end."""
    codec = encoding if encoding and codecs.lookup(encoding).name != "utf-8" else "utf-8-sig"
    try:
        with document.path.open(encoding=codec) as text:
            yield text
    except UnicodeError:
        raise JobFailed(
            f"{document.name}, line {_undecodable_line(document, codec)}: the text is not "
            f"{encoding or 'UTF-8'}. Save the file as UTF-8, or set `encoding` to the one that it "
            "has, such as windows-1252 or utf-16."
        ) from None


def _undecodable_line(document: Document, codec: str) -> int:
    codecs.register_error("headrace.mark", lambda error: ("\udfff", error.end))
    try:
        with document.path.open(encoding=codec, errors="headrace.mark") as lines:
            return next((number for number, line in enumerate(lines, 1) if "\udfff" in line), 1)
    except UnicodeError:
        return 1
