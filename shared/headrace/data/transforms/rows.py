"""Steps that depend on the order of rows, or change it."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from headrace.data.engine import identifier
from headrace.data.querying.values import sort_key
from headrace.data.relation import Relation
from headrace.data.transforms.bench import (
    POSITION,
    Bench,
    Names,
    NewName,
    columns_of,
    fresh,
    partition,
    positioned,
    put,
    typed_cell,
)
from headrace.model.fields import OneOrMany, Strict, Text
from headrace.model.units import SOURCE

_NUMBER = "__headrace_number"


def _short_for(key: str) -> Any:
    """Let a name, or a list of names, stand for a mapping with only this key."""
    return lambda written: {key: written} if isinstance(written, str | int | list) else written


class RowNumber(Strict):
    into: NewName
    by: OneOrMany[Text] = Field(default_factory=list)
    """Count anew for each combination of these columns' values."""


class RemoveDuplicates(Strict):
    columns: Names = Field(default_factory=lambda: ["*"])
    """The columns whose text must agree. Without it, all."""
    keep: Literal["first", "last"] = "first"


class SortKey(Strict):
    column: Text
    descending: bool = False


ShortRowNumber = Annotated[
    RowNumber, BeforeValidator(_short_for("into"), json_schema_input_type=str | RowNumber)
]
ShortRemoveDuplicates = Annotated[
    RemoveDuplicates,
    BeforeValidator(
        _short_for("columns"), json_schema_input_type=str | list[str] | RemoveDuplicates
    ),
]
ShortSortKey = Annotated[
    SortKey, BeforeValidator(_short_for("column"), json_schema_input_type=str | SortKey)
]


def row_number(step: RowNumber, table: Relation, _: Bench) -> Relation:
    name = fresh(table, step.into)
    if not step.by:
        return put(table, {name: typed_cell(POSITION, "BIGINT")}, positioned(table.sql))
    window = f"{partition(columns_of(table, step.by))} ORDER BY {POSITION}"
    rows = f"""SELECT *, row_number() OVER ({window}) AS {_NUMBER}
        FROM ({positioned(table.sql)}) ORDER BY {POSITION}"""
    return put(table, {name: typed_cell(_NUMBER, "BIGINT")}, rows)


def fill_down(names: Sequence[str], table: Relation, _: Bench) -> Relation:
    columns = columns_of(table, names)
    window = f"PARTITION BY {SOURCE} ORDER BY {POSITION} ROWS UNBOUNDED PRECEDING"
    filled = ", ".join(
        f"last_value({cell} IGNORE NULLS) OVER ({window}) AS {cell}"
        for cell in map(identifier, columns)
    )
    rows = f"SELECT * REPLACE ({filled}) FROM ({positioned(table.sql)}) ORDER BY {POSITION}"
    return put(table, {}, rows)


def remove_duplicates(step: RemoveDuplicates, table: Relation, _: Bench) -> Relation:
    kept = "min" if step.keep == "first" else "max"
    keys = ", ".join(map(identifier, columns_of(table, step.columns)))
    # Rows that have no key are not known to be the same, unless they agree in everything.
    whole = ", ".join(map(identifier, table.columns))
    keys += f", if(coalesce({keys}) IS NULL, [{whole}], NULL)"
    rows = positioned(table.sql)
    chosen = f"SELECT {kept}({POSITION}) FROM ({rows}) GROUP BY {keys}"
    return put(table, {}, f"FROM ({rows}) WHERE {POSITION} IN ({chosen}) ORDER BY {POSITION}")


def sort(keys: Sequence[SortKey], table: Relation, bench: Bench) -> Relation:
    orders = [
        f"{sort_key(bench.db, table, table.column(key.column))} "
        f"{'DESC' if key.descending else 'ASC'} NULLS LAST"
        for key in keys
    ]
    return put(
        table, {}, f"FROM ({positioned(table.sql)}) ORDER BY {', '.join(orders)}, {POSITION}"
    )
