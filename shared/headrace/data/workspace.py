"""One writer's part of the staging store."""

from pathlib import Path
from uuid import UUID

from headrace.data.staging import Staging
from headrace.model.ids import new_id


def execution_prefix(execution_id: UUID) -> str:
    return f"executions/{execution_id}"


class Workspace:
    """Writes under its attempt's path, so that a stale attempt overwrites nothing."""

    def __init__(self, staging: Staging, execution_id: UUID, attempt: int) -> None:
        self.staging = staging
        self._prefix = f"{execution_prefix(execution_id)}/{attempt}"

    def new_path(self, suffix: str = "") -> Path:
        """An unused path. What is written there goes when the execution's data is freed."""
        return self.staging.draft(f"{self._prefix}/{new_id().hex}{suffix}")

    async def keep(self, path: Path) -> str:
        """Make a file from `new_path` durable, and give the key for a data unit."""
        return await self.staging.keep(path)

    async def fetch(self, key: str) -> Path:
        return await self.staging.fetch(key)
