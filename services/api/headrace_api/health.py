"""The probes, which stand at the root and need no token."""

from fastapi import APIRouter

from headrace_api.context import Server

router = APIRouter(tags=["server"])


@router.get("/health")
async def health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/ready")
async def ready(server: Server) -> dict[str, str]:
    """Postgres answers too, which is all that the API needs to accept executions."""
    await server.pool.execute("SELECT", timeout=5)
    return {"status": "ready"}
