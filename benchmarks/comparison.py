"""Headrace and its peers in turn, and the targets that it is held to."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from benchmarks import executions, footprint, merges, works
from benchmarks.frame import MILLION, Figure, scaled
from benchmarks.peers import rivals


@dataclass(frozen=True, slots=True)
class Row:
    ours: Figure
    peer: str = ""
    theirs: Figure | None = None
    target: float | None = None
    """How many times better than the peer Headrace must be."""
    ceiling: float | None = None
    """What Headrace's own figure must stay under."""

    @property
    def ratio(self) -> float | None:
        if self.theirs is None or not self.ours.value:
            return None
        ratio = self.theirs.value / self.ours.value
        return 1 / ratio if self.ours.unit == "a second" else ratio

    @property
    def met(self) -> bool | None:
        if self.ceiling is not None:
            return self.ours.value < self.ceiling
        return None if self.target is None else (self.ratio or 0) >= self.target


def _beside(
    ours: list[Figure], peer: str, theirs: Iterable[Figure], targets: Mapping[str, float] = {}
) -> Iterator[Row]:
    by_work = {figure.work: figure for figure in ours}
    for figure in theirs:
        ceiling = 1 if figure.work == works.IDLE_CPU else None
        yield Row(by_work[figure.work], peer, figure, targets.get(figure.work), ceiling)


def _dbos(everything: bool) -> Iterator[Row]:
    ours = list(executions.no_op_jobs())
    targets = {works.ONE.work: 2, works.CHAIN.work: 2, works.WIDE.work: 4, works.BUSY: 2}
    yield from _beside(ours, "DBOS", rivals.dbos("queued"), targets)
    if everything:
        yield from _beside(ours, "DBOS, one process, no queue", rivals.dbos("direct"))


def _prefect(_: bool) -> Iterator[Row]:
    ours = list(executions.scripts())
    yield from _beside(ours, "Prefect", rivals.prefect_chain(), {works.SCRIPTS.work: 4})


def _dlt(everything: bool) -> Iterator[Row]:
    others = {"no_key": "dlt, no key", "defaults": "dlt, its defaults", "copy": "A bare COPY"}
    targets = {works.FIRST_MERGE: 1.4, works.SECOND_MERGE: 2.5}
    with merges.written(scaled(MILLION)) as files:
        ours = merges.merge(files)
        yield from _beside(ours, "dlt", rivals.dlt("key", files[0]), targets)
        for way, peer in others.items() if everything else ():
            yield from _beside(ours, peer, rivals.dlt(way, files[0]))
    yield from (Row(figure) for figure in ours if figure.work not in targets)


def _startup(_: bool) -> Iterator[Row]:
    ours, theirs = list(footprint.measure()), rivals.prefect_footprint()
    targets = {works.START_NEW: 2, works.START_AGAIN: 2, works.IDLE_MEMORY: 1}
    yield from _beside(ours, "Prefect", theirs, targets)
    compared = {figure.work for figure in theirs}
    yield from (Row(figure) for figure in ours if figure.work not in compared)


# Each takes whether to run the peer's other ways too, which have no target.
PARTS: dict[str, Callable[[bool], Iterator[Row]]] = {
    "dbos": _dbos,
    "prefect": _prefect,
    "dlt": _dlt,
    "startup": _startup,
}
