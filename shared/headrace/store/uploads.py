"""Uploaded files."""

from uuid import UUID

from headrace.model.units import StagedFile
from headrace.store.database import Db


async def add_upload(db: Db, upload_id: UUID, file: StagedFile, user_id: int) -> None:
    await db.execute(
        "INSERT INTO uploads (id, name, key, size, uploaded_by) VALUES ($1, $2, $3, $4, $5)",
        upload_id,
        file.name,
        file.key,
        file.size,
        user_id,
    )


async def own_upload(db: Db, upload_id: UUID, user_id: int) -> StagedFile | None:
    row = await db.fetchrow(
        "SELECT name, key, size FROM uploads WHERE id = $1 AND uploaded_by = $2", upload_id, user_id
    )
    return StagedFile(*row) if row else None
