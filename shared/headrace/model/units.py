"""Data units: what jobs take and give on their ports. The data itself is in the staging store."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal


class UnitKind(StrEnum):
    TABLE = "table"
    FILES = "files"
    RDF = "rdf"


@dataclass(frozen=True, slots=True)
class StagedFile:
    name: str
    """As its owner calls it. Never a path on the server."""
    key: str
    """Where the staging store keeps it."""
    size: int


@dataclass(frozen=True, slots=True)
class FilesUnit:
    files: tuple[StagedFile, ...]
    kind: Literal["files"] = "files"


@dataclass(frozen=True, slots=True)
class TableUnit:
    key: str
    """A Parquet file in the staging store."""
    columns: tuple[str, ...]
    rows: int
    details: dict[str, Any] = field(default_factory=dict)
    kind: Literal["table"] = "table"


Unit = TableUnit | FilesUnit
