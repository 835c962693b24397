"""Formulas that were never calculated, which the workbook reader takes for empty cells or 0."""

import re
import zipfile
from collections import defaultdict
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from headrace.data.reading.document import CHUNK

_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^>]*)><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v>([^<]*)</v>)?</c>'
)
_LONGEST_CELL = 10_000


def uncalculated(path: Path, sheet: str) -> dict[int, set[int]]:
    """The columns of such cells by row, both from 0. Only programs write them, and only in xlsx.

    Some save 0 for every result, so a 0 counts as none unless a formula of the sheet has another.
    """
    zeros: dict[int, set[int]] = defaultdict(set)
    has_results = False
    cells: dict[int, set[int]] = defaultdict(set)
    if not zipfile.is_zipfile(path):
        return cells
    with zipfile.ZipFile(path) as book:
        if (part := _part_of(book, sheet)) is None:
            return cells
        with book.open(part) as xml:
            text = b""
            while chunk := xml.read(CHUNK):
                text = text[-_LONGEST_CELL:] + chunk
                for letters, row, traits, result in _FORMULA.findall(text) if b"<f" in text else ():
                    if result not in (b"", b"0") or b't="str"' in traits:
                        has_results = True
                    elif not (result and has_results):
                        (zeros if result else cells)[int(row) - 1].add(_column_index(letters))
    for row, columns in () if has_results else zeros.items():
        cells[row] |= columns
    return cells


def _part_of(book: zipfile.ZipFile, sheet: str) -> str | None:
    """The sheet's file, if the workbook asks to be calculated when it is next opened."""
    names = book.namelist()
    index = book.read("xl/workbook.xml") if "xl/workbook.xml" in names else b""
    if b"fullCalcOnLoad" not in index:
        return None
    entries = ElementTree.fromstring(index).iterfind(".//{*}sheet")
    own = next((entry.attrib for entry in entries if entry.get("name") == sheet), {})
    ids = [value for key, value in own.items() if key.endswith("}id")]
    for link in ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels")):
        part = str(PurePosixPath("/xl", link.get("Target", "")))[1:]
        if link.get("Id") in ids and part in names:
            return part
    return None


def _column_index(letters: bytes) -> int:
    index = 0
    for letter in letters:
        index = index * 26 + letter - ord("A") + 1
    return index - 1
