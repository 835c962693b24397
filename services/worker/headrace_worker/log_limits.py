"""Keeps the head and the tail of a log that is past its limit, and counts the rest."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from headrace.model.states import Level
from headrace.settings import Settings

# The rest of an execution's limit is kept back for tails.
_HEADS_SHARE = 0.9


def _encoded(lines: str) -> bytes:
    return lines.encode(errors="replace") + b"\n"


def _decoded(data: bytes) -> str:
    return data.removesuffix(b"\n").decode(errors="ignore")


@dataclass(slots=True)
class _Overflow:
    limit: str
    tail: deque[tuple[bytes, Level]] = field(default_factory=deque)
    size: int = 0
    dropped_lines: int = 0
    dropped_bytes: int = 0

    def shrink_to(self, room: int) -> None:
        while self.size > room:
            data, level = self.tail.popleft()
            cut = min(self.size - room, len(data))
            # Keep whole lines, unless one line is all there is.
            line_end = data.find(b"\n", cut - 1) + 1
            cut = line_end if self.tail or line_end < len(data) else cut
            if cut < len(data):
                self.tail.appendleft((data[cut:], level))
            self.size -= cut
            self.dropped_bytes += cut
            self.dropped_lines += data.count(b"\n", 0, cut)


class LogLimits:
    def __init__(
        self, settings: Settings, used: Mapping[str, int], write: Callable[[str, Level, str], None]
    ) -> None:
        self._settings = settings
        self._used = dict(used)
        self._total = sum(used.values())
        self._write = write
        self._overflows: dict[str, _Overflow] = {}

    def add(self, lines: str, level: Level, job: str) -> None:
        data = _encoded(lines)
        whole = self._settings.max_job_log_bytes
        if job not in self._overflows:
            in_job = whole // 2 - self._used.get(job, 0)
            in_all = int(self._settings.max_execution_log_bytes * _HEADS_SHARE) - self._total
            room = max(min(in_job, in_all), 0)
            if len(data) <= room:
                self._keep(lines, len(data), level, job)
                return
            cut = data.rfind(b"\n", 0, room) + 1 or (room if data.index(b"\n") >= whole else 0)
            if cut:
                self._keep(_decoded(data[:cut]), cut, level, job)
            data = data[cut:]
            limit = "max_job_log_bytes" if in_job <= in_all else "max_execution_log_bytes"
            self._overflows[job] = _Overflow(limit)
        overflow = self._overflows[job]
        overflow.tail.append((data, level))
        overflow.size += len(data)
        overflow.shrink_to(max(whole - self._used.get(job, 0), 0))

    def end(self, job: str) -> None:
        """Write the tail of a job that will log no more."""
        if (overflow := self._overflows.pop(job, None)) is None:
            return
        in_job = self._settings.max_job_log_bytes - self._used.get(job, 0)
        in_all = (self._settings.max_execution_log_bytes - self._total) // 2
        overflow.shrink_to(max(min(in_job, in_all), 0))
        if overflow.dropped_bytes:
            self._write(
                f"[{overflow.dropped_lines:,} lines ({overflow.dropped_bytes:,} bytes) were "
                f"dropped here: the log is past {self._settings.limit(overflow.limit)}]",
                Level.WARNING,
                job,
            )
        for data, level in overflow.tail:
            self._keep(_decoded(data), len(data), level, job)

    def end_all(self) -> None:
        for job in list(self._overflows):
            self.end(job)

    def _keep(self, lines: str, size: int, level: Level, job: str) -> None:
        self._used[job] = self._used.get(job, 0) + size
        self._total += size
        self._write(lines, level, job)
