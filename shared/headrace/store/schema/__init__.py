"""The declared schema, which the migrations must match. Queries that are built use it too."""

from headrace.store.schema import accounts, executions, pipelines, services
from headrace.store.schema.base import metadata

__all__ = ["accounts", "executions", "metadata", "pipelines", "services"]
