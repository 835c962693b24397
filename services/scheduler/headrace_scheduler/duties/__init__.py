"""A module for each duty. The scheduler that leads runs every `Duty` that is defined here."""

import importlib
import pkgutil

from headrace_scheduler.duty import Duty


def all_duties() -> list[type[Duty]]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return [kind for kind in Duty.__subclasses__() if kind.__module__.startswith(f"{__name__}.")]
