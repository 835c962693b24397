"""What kind of file this is, and the files inside zip and gzip."""

import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from io import BufferedIOBase
from pathlib import PurePosixPath
from typing import IO

from headrace.data.reading.document import CHUNK, Document, Reading
from headrace.errors import JobFailed
from headrace.model.fields import shown
from headrace.model.scalars import storable
from headrace.settings import Settings

_DEEPEST = 3
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}
_BY_SUFFIX = {".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".xml": "xml"}
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError, ValueError)


def format_of(document: Document, given: str | None) -> str:
    """`csv`, `excel`, `json`, `jsonl`, `xml` or `parquet`. Names mislead, so bytes come first."""
    if given:
        return {"tsv": "csv", **dict.fromkeys(("xlsx", "xls", "xlsb", "ods"), "excel")}.get(
            given, given
        )
    start = _start(document)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "excel"
    if start.startswith(b"PAR1\x15"):
        return "parquet"
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if text.startswith((b"<!doctype html", b"<html", b"<table", b"%pdf-")):
        raise JobFailed(
            f"{document.name} is a {'PDF file' if text[:1] == b'%' else 'web page'}, not a table. "
            "Save the data as CSV or as an Excel workbook."
        )
    suffix = PurePosixPath(document.name).suffix.lower()
    if suffix in _BY_SUFFIX:
        return "json" if text.startswith(b"[") else _BY_SUFFIX[suffix]
    if text.startswith(b"<?xml"):
        return "xml"
    return "json" if b"".join(text.split()).startswith((b'{"', b'[{"')) else "csv"


def _start(document: Document) -> bytes:
    with document.path.open("rb") as file:
        return file.read(256)


class Unpacker:
    """Opens archives within the limits. An entry's name is only shown, and never made a path."""

    def __init__(self, reading: Reading, settings: Settings) -> None:
        self._reading = reading
        self._settings = settings
        self._bytes = 0
        self._entries = 0

    def documents(self, document: Document, depth: int = 0) -> Iterator[Document]:
        start = _start(document)
        if not start.startswith((b"PK\x03\x04", b"PK\x05\x06", b"\x1f\x8b")):
            yield document
            return
        if depth > _DEEPEST:
            raise JobFailed(f"{document.name} is past the limit of {_DEEPEST} nested archives.")
        try:
            if start.startswith(b"PK"):
                yield from self._zipped(document, depth)
            else:
                name = document.name[:-3] if document.name[-3:].lower() == ".gz" else document.name
                with gzip.open(document.path) as packed:
                    yield from self._unpacked(name, packed, depth)
        except (*_DAMAGE, NotImplementedError) as error:
            raise JobFailed(
                f"{document.name} is damaged or cut short ({error}). Save or send it again."
            ) from None

    def _zipped(self, document: Document, depth: int) -> Iterator[Document]:
        with zipfile.ZipFile(document.path) as archive:
            self._entries += len(archive.infolist())
            if self._entries > self._settings.max_archive_entries:
                limit = self._settings.limit("max_archive_entries")
                raise JobFailed(f"{document.name} holds more files than {limit}.")
            self._check_size(document.name, sum(entry.file_size for entry in archive.infolist()))
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                yield document
                return
            for entry in self._chosen(document, archive):
                if entry.flag_bits & 1:
                    raise JobFailed(f"{document.name} has a password. Send it without one.")
                with archive.open(entry) as packed:
                    name = storable(f"{document.name}/{entry.filename}")
                    yield from self._unpacked(name, packed, depth)

    def _chosen(self, document: Document, archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
        files = [entry for entry in archive.infolist() if not _is_litter(entry)]
        pattern = (self._reading.options.entries or "*").lower()
        chosen = [
            entry
            for entry in files
            if fnmatchcase(entry.filename.lower(), pattern)
            or fnmatchcase(entry.filename.lower(), f"*/{pattern}")
        ]
        if not chosen:
            held = ", ".join(shown(entry.filename) for entry in files[:10]) or "nothing"
            raise JobFailed(f"{document.name} has no file like {shown(pattern)}; it holds {held}.")
        return sorted(chosen, key=lambda entry: entry.filename)

    def _unpacked(
        self, name: str, packed: IO[bytes] | BufferedIOBase, depth: int
    ) -> Iterator[Document]:
        path = self._reading.new_path()
        with path.open("wb") as file:
            while chunk := packed.read(CHUNK):
                self._check_size(name, len(chunk))
                self._bytes += file.write(chunk)
        yield from self.documents(Document(name, path), depth + 1)
        path.unlink()

    def _check_size(self, name: str, more: int) -> None:
        if self._bytes + more > self._settings.max_archive_bytes:
            limit = self._settings.limit("max_archive_bytes")
            raise JobFailed(f"{name} unpacks to more than {limit}.")


def _is_litter(entry: zipfile.ZipInfo) -> bool:
    """Folders, and what file browsers and Excel leave beside a user's files."""
    path = PurePosixPath(entry.filename)
    return (
        entry.is_dir()
        or "__MACOSX" in path.parts
        or path.name.startswith((".", "~$"))
        or path.name.lower() in ("thumbs.db", "desktop.ini")
    )
