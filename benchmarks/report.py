"""The comparison as Markdown tables, with the hardware and the versions."""

import platform
import re
import subprocess
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.comparison import Row
from benchmarks.frame import Figure
from headrace_cli.launch.programs import postgres_folder


def _shown(figure: Figure | None) -> str:
    if figure is None:
        return ""
    value, unit = figure.value, figure.unit
    if unit == "ms" and value >= 1000:
        value, unit = value / 1000, "s"
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def _cells(row: Row) -> list[str]:
    peer = f"{row.peer}: {_shown(row.theirs)}" if row.theirs else ""
    return [row.ours.work, _shown(row.ours), peer, f"{row.ratio:.2f}" if row.ratio else ""]


def _verdict(row: Row) -> list[str]:
    target = f"{row.target:g}" if row.target else f"under {row.ceiling:g} {row.ours.unit}"
    return [target, "yes" if row.met else "NO"]


def _table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = (header, ["-" * width for width in widths], *rows)
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _hardware() -> str:
    cpus = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpus.read_text()) if cpus.exists() else None
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{psutil.cpu_count()} cores of {named[1] if named else platform.machine()}, "
        f"{memory:.0f} GiB of memory, {platform.system()} {platform.release()}"
    )


def _versions() -> str:
    postgres = subprocess.check_output([postgres_folder(None) / "postgres", "-V"], text=True)
    found = [f"Headrace {version('headrace')}", f"Python {platform.python_version()}"]
    found.append(f"Postgres {postgres.split()[2]}")
    for pins in sorted(Path(__file__).with_name("peers").glob("*.txt")):
        lines = pins.read_text().splitlines()
        found += [line.replace("==", " ") for line in lines if line.startswith(f"{pins.stem}==")]
    return ", ".join(found)


def report(rows: Sequence[Row]) -> str:
    header = ["Work", "Headrace", "Peer", "Times better"]
    held = [_cells(row) + _verdict(row) for row in rows if row.met is not None]
    parts = [_table([*header, "Target", "Met"], held)]
    if others := [_cells(row) for row in rows if row.met is None]:
        parts += ["Without a target:", _table(header, others)]
    return "\n\n".join([*parts, f"Hardware: {_hardware()}\nVersions: {_versions()}"])
