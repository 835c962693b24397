"""The declared schema, which the migrations must match. Queries that are built use it too."""

import importlib
import pkgutil

from sqlalchemy import MetaData

from headrace.store.schema.base import metadata


def whole_schema() -> MetaData:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return metadata
