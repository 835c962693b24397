"""Every connection type: those in `headrace.connections.types`, and those of installed packages."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from headrace.connections import types
from headrace.connections.declaration import ConnectionType
from headrace.errors import Invalid, Problem, nearest
from headrace.model.fields import shown

ENTRY_POINT_GROUP = "headrace.connections"


@cache
def connection_types() -> Mapping[str, ConnectionType[Any]]:
    found = [point.load() for point in entry_points(group=ENTRY_POINT_GROUP)]
    for module in pkgutil.iter_modules(types.__path__):
        found += vars(importlib.import_module(f"{types.__name__}.{module.name}")).values()
    by_name = {each.name: each for each in found if isinstance(each, ConnectionType)}
    return dict(sorted(by_name.items()))


def connection_type(name: str) -> ConnectionType[Any]:
    if name not in (known := connection_types()):
        message = f"unknown connection type {shown(name)}{nearest(name, known)}"
        raise Invalid.of([Problem(message, ("type",))])
    return known[name]
