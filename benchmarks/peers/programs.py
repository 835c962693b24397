"""Starting a peer's programs, and passing their figures back."""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from benchmarks.frame import SCALE, Figure

ROOT = Path(__file__).parents[2]
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
}


def program(peer: str, name: str = "python") -> str:
    path = ROOT / ".peers" / peer / "bin" / name
    if not path.exists():
        raise SystemExit(f"{path} is missing: `make bench` installs the peers.")
    return str(path)


def environment(home: Path) -> dict[str, str]:
    """A home of its own and little else, so that no account or profile of the user's is used."""
    kept = {name: os.environ[name] for name in ("PATH", "LANG", SCALE) if name in os.environ}
    return kept | _NO_TELEMETRY | {"HOME": str(home), "DLT_DATA_DIR": str(home / "dlt")}


@contextmanager
def running(
    command: Sequence[str], env: Mapping[str, str] | None = None, stdout: int = subprocess.DEVNULL
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, env=env, cwd=ROOT, stdout=stdout) as process:
        try:
            yield process
        finally:
            process.terminate()


def side(peer: str, env: Mapping[str, str], *arguments: object) -> list[Figure]:
    """Run the peer's side to its end."""
    command = [program(peer), "-m", f"benchmarks.peers.{peer}_side", *map(str, arguments)]
    output = subprocess.check_output(command, env=env, cwd=ROOT)
    return [Figure(**each) for each in json.loads(output.splitlines()[-1])]


def hand_back(figures: Iterable[Figure]) -> None:
    print(json.dumps([asdict(figure) for figure in figures]))
