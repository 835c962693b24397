"""The temporary folder of a script."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def remove(folder: str | Path) -> None:
    """Remove the folder, even where the script took away the right to write in it."""
    shutil.rmtree(folder, ignore_errors=True)
    if not Path(folder).exists():
        return
    with suppress(OSError):
        Path(folder).chmod(0o700)
        for parent, names, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in names):
                if not inner.is_symlink():
                    inner.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
