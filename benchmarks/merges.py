"""A million rows merged, and merged again, from REST request to recorded result."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks import works
from benchmarks.cases import CONTENT, Delivery, deliveries, line, write_csv
from benchmarks.frame import (
    MILLION,
    Figure,
    Server,
    expect,
    fresh_server,
    medians,
    repeats,
    scaled,
    timed,
)
from benchmarks.loading import create, load
from tests.support.databases import execute


@contextmanager
def written(rows: int) -> Iterator[tuple[Delivery, Delivery]]:
    with tempfile.TemporaryDirectory() as folder:
        files = deliveries(Path(folder), rows)
        for file in files:
            file.write()
        yield files


def counts(file: Delivery) -> dict[str, int]:
    """What a merge of this file reports, after the one that it revises."""
    unchanged = file.revised - file.changed
    return {"new": file.rows - file.revised, "updated": file.changed, "unchanged": unchanged}


def _round(server: Server, code: str, files: tuple[Delivery, Delivery]) -> Iterator[Figure]:
    def upload(path: Path) -> None:
        uploads.append(server.client().upload(path))

    uploads: list[str] = []
    create(server, code)
    for work, file in zip((works.FIRST_MERGE, works.SECOND_MERGE), files, strict=True):
        yield timed("Uploading a file, before its merge", partial(upload, file.path), 1)
        yield timed(work, partial(load, server.client(), code, uploads[-1], **counts(file)), 1)
        (found,) = execute(server.database_url, CONTENT.format(f"mart.{code}"))
        expect(f"The content of {code}", tuple(found), file.content)


def merge(files: tuple[Delivery, Delivery]) -> list[Figure]:
    with fresh_server() as server:
        create(server, "WARM")
        upload = server.client().upload(write_csv(server.scratch / "warm.csv", [line(0)]))
        load(server.client(), "WARM", upload, new=1)
        codes = (f"CASES_{n}" for n in range(repeats(works.MERGE_ROUNDS)))
        return medians(figure for code in codes for figure in _round(server, code, files))


def measure() -> Iterator[Figure]:
    with written(scaled(MILLION)) as files:
        yield from merge(files)
