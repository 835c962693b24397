"""Who has lately opened or saved a draft."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from headrace.store.database import Db

_LATELY = timedelta(minutes=15)


@dataclass(frozen=True, slots=True)
class DraftEditor:
    name: str
    at: datetime


async def note_editor(db: Db, pipeline_id: int, user_id: int) -> None:
    query = """
        INSERT INTO draft_editors (pipeline_id, user_id) VALUES ($1, $2)
        ON CONFLICT (pipeline_id, user_id) DO UPDATE SET at = now()
    """
    await db.execute(query, pipeline_id, user_id)


async def forget_editor(db: Db, pipeline_id: int, user_id: int) -> None:
    query = "DELETE FROM draft_editors WHERE pipeline_id = $1 AND user_id = $2"
    await db.execute(query, pipeline_id, user_id)


async def other_editors(db: Db, pipeline_id: int, user_id: int) -> list[DraftEditor]:
    """The latest first."""
    query = """
        SELECT u.name, d.at FROM draft_editors d JOIN users u ON u.id = d.user_id
        WHERE d.pipeline_id = $1 AND d.user_id <> $2 AND d.at > now() - $3::interval
        ORDER BY d.at DESC
    """
    return [DraftEditor(*row) for row in await db.fetch(query, pipeline_id, user_id, _LATELY)]
