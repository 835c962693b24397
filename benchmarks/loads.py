"""Loads of a ten-column CSV file, from REST request to recorded result. Uploading is not timed."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import psutil

from benchmarks.frame import Client, Figure, Server, fresh_server, timed

MILLION = 1_000_000
COLUMNS = {
    "id": "integer",
    "country": "text",
    "site": "text",
    "day": "date",
    "cases": "integer",
    "deaths": "integer",
    "cost": "decimal",
    "rate": "float",
    "confirmed": "boolean",
    "note": "text",
}
_BOUNDARY = "headrace-benchmark"


def _manifest(code: str) -> list[object]:
    columns = [{"name": name, "type": kind, "key": name == "id"} for name, kind in COLUMNS.items()]
    jobs = [
        {"name": "read", "type": "read", "with": {"file": "${files.data}"}},
        {"name": "load", "type": "load", "with": {"table": code}},
    ]
    definition = {"files": {"data": {}}, "stages": [{"name": "main", "jobs": jobs}]}
    return [
        {"kind": "table", "code": code, "columns": columns},
        {"kind": "pipeline", "code": code, "title": code, "definition": definition},
    ]


def _line(n: int, shift: int = 0) -> str:
    return (
        f"{n},C{n % 190},Site {n % 50_021},2026-{n % 12 + 1:02}-{n % 28 + 1:02},{n % 997 + shift},"
        f"{n % 13},{n % 99_991}.{n % 100:02},0.{n % 9973},{'true' if n % 3 else 'false'},Note {n}\n"
    )


def _upload(client: Client, folder: Path, lines: Iterable[str]) -> str:
    path = folder / "upload"
    with path.open("w", newline="") as body:
        disposition = 'Content-Disposition: form-data; name="file"; filename="data.csv"'
        body.write(f"--{_BOUNDARY}\r\n{disposition}\r\n\r\n{','.join(COLUMNS)}\n")
        body.writelines(lines)
        body.write(f"\r\n--{_BOUNDARY}--\r\n")
    with path.open("rb") as body:
        blocks = iter(lambda: body.read(1 << 20), b"")
        kind = f"multipart/form-data; boundary={_BOUNDARY}"
        return str(client.call("POST", "/uploads", blocks, kind)["id"])


def _load(client: Client, code: str, upload: str, **expected: int) -> None:
    counts = client.run(code, files={"data": upload})["batches"][0]["tables"][code]
    if {name: number for name, number in counts.items() if number} != expected:
        raise RuntimeError(f"{code}: expected {expected}, got {counts}")


def _resident(worker: psutil.Process) -> int:
    total = 0
    for process in (worker, *worker.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def _large(server: Server, work: str, code: str, lines: Iterable[str], **expected: int) -> Figure:
    upload = _upload(server.client(), server.home.parent, lines)
    worker, done = psutil.Process(server.pid("worker-1")), threading.Event()
    samples = [0]

    def watch() -> None:
        while not done.wait(0.05):
            samples.append(_resident(worker))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        figure = timed(work, lambda: _load(server.client(), code, upload, **expected), 1)
    finally:
        done.set()
        watcher.join()
    return replace(figure, note=f"the worker's processes peaked at {max(samples) / 1e6:,.0f} MB")


def _small(server: Server, work: str, code: str, first: int) -> Figure:
    client, starts = server.client(), count(first, 10)
    batches = (range(start, start + 10) for start in starts)
    uploads = [_upload(client, server.home.parent, map(_line, next(batches))) for _ in range(33)]
    return timed(work, lambda: _load(client, code, uploads.pop(), new=10), 30, warm_up=3)


def _at_size(server: Server, code: str, name: str, rows: int) -> Iterator[Figure]:
    share = rows // 100
    yield _large(server, f"First merge of {name} rows", code, map(_line, range(rows)), new=rows)
    again = (_line(n, shift=n % 100 == 0) for n in range(rows + share))
    counts = {"new": share, "updated": share, "unchanged": rows - share}
    yield _large(server, "The same again, 1% changed and 1% new", code, again, **counts)
    yield _small(server, f"Ten rows into {name}", code, 2 * rows)


def measure() -> Iterator[Figure]:
    with fresh_server() as server:
        server.client().apply(*_manifest("FEW"), *_manifest("MILLION"), *_manifest("TEN_MILLION"))
        yield _small(server, "Ten rows into a table that starts empty", "FEW", 0)
        yield from _at_size(server, "MILLION", "a million", MILLION)
        yield from _at_size(server, "TEN_MILLION", "ten million", 10 * MILLION)
