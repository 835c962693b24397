"""Writing to the audit log."""

from typing import Any

from headrace.access.caller import Caller
from headrace.store.database import Db


async def add_entry(db: Db, actor: Caller | None, action: str, target: str, details: Any) -> None:
    await db.execute(
        """
        INSERT INTO audit_log (actor_id, actor, action, target, details)
        VALUES ($1, $2, $3, $4, $5)
        """,
        *(actor and actor.id, actor and actor.name, action, target, details),
    )
