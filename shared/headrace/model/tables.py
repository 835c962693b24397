"""The declaration of a table: what a `kind: table` document says."""

from enum import StrEnum

from headrace.model.fields import Code, Strict, Text


class ColumnType(StrEnum):
    TEXT = "text"
    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = "float"
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"


class Column(Strict):
    name: Text
    type: ColumnType
    key: bool = False


class Table(Strict):
    code: Code
    columns: list[Column]
