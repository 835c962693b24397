"""The keys with which the server of a home encrypts secrets, unless the environment has some."""

from collections.abc import Sequence
from pathlib import Path

from headrace.access.sealing import new_key, split_keys
from headrace_cli.home import Home, write_private


def keys_file(home: Home) -> Path:
    return home.path / "secrets" / "secret-keys"


def home_keys(home: Home) -> list[str]:
    """Newest first. The first one is made at first use."""
    if not keys_file(home).exists():
        save_keys(home, [new_key()])
    return split_keys(keys_file(home).read_text())


def save_keys(home: Home, keys: Sequence[str]) -> None:
    write_private(keys_file(home), ",".join(keys) + "\n")
