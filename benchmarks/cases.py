"""The ten-column file that the loads read, the same for Headrace and for dlt."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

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
CONTENT = "SELECT count(*), sum(cases) FROM {}"


def line(n: int, shift: int = 0) -> str:
    return (
        f"{n},C{n % 190},Site {n % 50_021},2026-{n % 12 + 1:02}-{n % 28 + 1:02},{n % 997 + shift},"
        f"{n % 13},{n % 99_991}.{n % 100:02},0.{n % 9973},{'true' if n % 3 else 'false'},Note {n}\n"
    )


def write_csv(path: Path, lines: Iterable[str], header: Iterable[str] = COLUMNS) -> Path:
    with path.open("w", newline="") as file:
        file.write(",".join(header) + "\n")
        file.writelines(lines)
    return path


@dataclass(frozen=True, slots=True)
class Delivery:
    """A file of the first `rows` rows, with every hundredth of the first `revised` changed."""

    path: Path
    rows: int
    revised: int = 0

    @property
    def changed(self) -> int:
        return len(range(0, self.revised, 100))

    @property
    def content(self) -> tuple[int, int]:
        """What `CONTENT` gives for a table that holds this file."""
        return self.rows, sum(n % 997 for n in range(self.rows)) + self.changed

    def write(self) -> None:
        lines = (line(n, shift=n < self.revised and n % 100 == 0) for n in range(self.rows))
        write_csv(self.path, lines)


def deliveries(folder: Path, rows: int) -> tuple[Delivery, Delivery]:
    """A file, and the same again with 1% changed and 1% new."""
    again = Delivery(folder / "second.csv", rows + rows // 100, revised=rows)
    return Delivery(folder / "first.csv", rows), again
