"""dlt: `WAY URL FOLDER ROWS` merges the deliveries in that folder, in a warm process."""

import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import dlt
import psycopg2

from benchmarks import works
from benchmarks.cases import COLUMNS, CONTENT, Delivery, deliveries
from benchmarks.frame import Figure, expect, medians, repeats, timed
from benchmarks.peers.programs import hand_back

_TYPES = {"integer": "bigint", "float": "double", "boolean": "bool"}
_UPSERT = {"disposition": "merge", "strategy": "upsert", "skip_unchanged_rows": True}
_UNIQUE = "SELECT count(*) FROM pg_index WHERE indisunique AND indrelid = '{}'::regclass"


def _merge(pipeline: Any, way: str, file: Delivery) -> None:
    columns: dict[str, dict[str, Any]] = {
        name: {"data_type": _TYPES.get(kind, kind)} for name, kind in COLUMNS.items()
    }
    columns["id"] |= {"nullable": False, "unique": way == "key"}
    table = {"name": "cases", "primary_key": "id", "columns": columns}
    if way == "defaults":
        from pyarrow import csv

        pipeline.run(dlt.resource(csv.open_csv(file.path), write_disposition="merge", **table))
    else:
        item = dlt.mark.with_file_import(str(file.path), "csv", file.rows)
        resource = dlt.resource([item], write_disposition=_UPSERT, **table)
        pipeline.run(resource, loader_file_format="csv")


def _row(url: str, query: str) -> Any:
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()


def _round(way: str, url: str, name: str, files: tuple[Delivery, Delivery]) -> Iterator[Figure]:
    pipeline = dlt.pipeline(name, destination=dlt.destinations.postgres(url), dataset_name=name)
    # Headrace's table is made before its timing too.
    single = Delivery(files[0].path.with_name("single.csv"), 1)
    single.write()
    _merge(pipeline, way, single)
    with pipeline.sql_client() as client:
        client.execute_sql(f"TRUNCATE {name}.cases")
    expect("Unique keys", _row(url, _UNIQUE.format(f"{name}.cases")), (int(way == "key"),))
    for work, file in zip((works.FIRST_MERGE, works.SECOND_MERGE), files, strict=True):
        yield timed(work, partial(_merge, pipeline, way, file), 1)
        expect("The table's content", _row(url, CONTENT.format(f"{name}.cases")), file.content)


def _copy(url: str, file: Delivery) -> Figure:
    """The floor: one `COPY` into an empty table, which then gets its key."""

    def copy() -> None:
        with connection, file.path.open("rb") as source:
            cursor.copy_expert("COPY bare FROM STDIN (FORMAT csv, HEADER)", source, 1 << 20)
            cursor.execute("ALTER TABLE bare ADD PRIMARY KEY (id)")

    types = {"integer": "bigint"}
    columns = ", ".join(f"{name} {types.get(kind, kind)}" for name, kind in COLUMNS.items())
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE bare ({columns})")
        connection.commit()
        figure = timed(works.FIRST_MERGE, copy, 1)
    expect("The table's content", _row(url, CONTENT.format("bare")), file.content)
    return figure


def _measure(way: str, url: str, folder: str, rows: str) -> list[Figure]:
    files = deliveries(Path(folder), int(rows))
    if way == "copy":
        return [_copy(url, files[0])]
    names = (f"round_{n}" for n in range(repeats(works.MERGE_ROUNDS if way == "key" else 1)))
    return medians(figure for name in names for figure in _round(way, url, name, files))


if __name__ == "__main__":
    hand_back(_measure(*sys.argv[1:]))
