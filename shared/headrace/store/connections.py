"""Connections, as they were written."""

from headrace.definition.connection import ConnectionDocument
from headrace.errors import NotFound, nearest
from headrace.model.fields import shown
from headrace.store.database import Connection, Db

_SELECT = "SELECT code, type, url, description, options FROM connections"


async def all_connections(db: Db) -> list[ConnectionDocument]:
    rows = await db.fetch(f"{_SELECT} ORDER BY upper(code)")
    return [ConnectionDocument.model_construct(**row) for row in rows]


async def find_connection(db: Db, code: str) -> ConnectionDocument | None:
    row = await db.fetchrow(f"{_SELECT} WHERE upper(code) = upper($1)", code)
    return ConnectionDocument.model_construct(**row) if row else None


async def get_connection(db: Db, code: str) -> ConnectionDocument:
    if found := await find_connection(db, code):
        return found
    hint = nearest(code, [each.code for each in await all_connections(db)])
    raise NotFound(f"There is no connection {shown(code)}{hint or '; an admin can add it.'}")


async def lock_connections(connection: Connection) -> None:
    """Keep other writers out until the transaction ends. Readers do not wait."""
    await connection.execute("LOCK TABLE connections IN SHARE ROW EXCLUSIVE MODE")


async def save_connection(db: Db, new: ConnectionDocument) -> None:
    query = """
        INSERT INTO connections (code, type, url, description, options) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (code) DO UPDATE
        SET type = $2, url = $3, description = $4, options = $5, updated_at = now()
    """
    await db.execute(query, new.code, new.type, new.url, new.description, new.options)


async def delete_connection(db: Db, code: str) -> None:
    await db.execute("DELETE FROM connections WHERE upper(code) = upper($1)", code)
