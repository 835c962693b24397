"""A table with a pipeline that loads a file into it, and timed loads whose counts are checked."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.cases import COLUMNS, line, write_csv
from benchmarks.frame import Client, Figure, Server, expect, timed
from benchmarks.usage import with_peak


def create(
    server: Server, code: str, columns: Mapping[str, str] = COLUMNS, key: Sequence[str] = ("id",)
) -> None:
    declared = [{"name": name, "type": kind, "key": name in key} for name, kind in columns.items()]
    jobs = [
        {"name": "read", "type": "read", "with": {"file": "${files.data}"}},
        {"name": "load", "type": "load", "with": {"table": code}},
    ]
    definition = {"files": {"data": {}}, "stages": [{"name": "main", "jobs": jobs}]}
    server.client().apply(
        {"kind": "table", "code": code, "columns": declared},
        {"kind": "pipeline", "code": code, "title": code, "definition": definition},
    )


def _checked(execution: Any, expected: Mapping[str, int]) -> Any:
    code = execution["pipeline"]
    counts = execution["batches"][0]["tables"][code]
    wanted = dict.fromkeys(counts, 0) | dict(expected)
    expect(f"The batch of {code}", counts, wanted)
    return execution


def load(client: Client, code: str, upload: str, **expected: int) -> Any:
    return _checked(client.run(code, files={"data": upload}), expected)


def load_by_cli(server: Server, code: str, path: Path, **expected: int) -> Any:
    return _checked(json.loads(server.cli("run", code, "--file", path, "--json")), expected)


def twins(code: str) -> tuple[str, str]:
    """A load cannot be repeated, so REST and the command each get a table."""
    return f"{code}_REST", f"{code}_CLI"


def load_both_ways(
    server: Server, work: str, code: str, path: Path, **expected: int
) -> Iterator[Figure]:
    """Into the twins of `code`. The command uploads the file, so the REST figure does too."""
    rest, cli = twins(code)

    def upload_and_load() -> None:
        client = server.client()
        load(client, rest, client.upload(path), **expected)

    measure = partial(timed, f"{work}, REST", upload_and_load, 1)
    yield with_peak("the worker", server.pid("worker-1"), measure)
    yield timed(f"{work}, CLI", partial(load_by_cli, server, cli, path, **expected), 1)


def few_rows(server: Server, first: int, rows: int) -> Iterator[Path]:
    """File after file of new rows, with keys from `first` on."""
    for start in count(first, rows):
        yield write_csv(server.scratch / "few.csv", map(line, range(start, start + rows)))


def small_loads(server: Server, work: str, code: str, first: int, rows: int) -> Iterator[Figure]:
    client, files = server.client(), few_rows(server, first, rows)

    def upload_and_load() -> None:
        load(client, code, client.upload(next(files)), new=rows)

    yield timed(f"{work}, REST", upload_and_load, 30, warm_up=3)
    yield timed(f"{work}, CLI", lambda: load_by_cli(server, code, next(files), new=rows), 5)
