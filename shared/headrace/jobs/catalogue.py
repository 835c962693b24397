"""Every job type: those in `headrace.jobs.types`, and those of installed packages."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from headrace.jobs import types
from headrace.jobs.declaration import JobType

ENTRY_POINT_GROUP = "headrace.jobs"


@cache
def catalogue() -> Mapping[str, JobType[Any]]:
    found = [point.load() for point in entry_points(group=ENTRY_POINT_GROUP)]
    for module in pkgutil.iter_modules(types.__path__):
        found += vars(importlib.import_module(f"{types.__name__}.{module.name}")).values()
    by_name = {each.name: each for each in found if isinstance(each, JobType)}
    return dict(sorted(by_name.items()))
