"""Where webhooks are delivered. It needs no token: the webhook's secret stands for one."""

from uuid import UUID

from fastapi import APIRouter, Request
from pydantic import BaseModel

from headrace.errors import TooLarge
from headrace.store.firings import Outcome
from headrace.triggers.deliveries import Delivery, deliver
from headrace_api.context import Server

router = APIRouter(tags=["triggers"])
_BODY = {"content": {"application/json": {"schema": {"type": "object"}}}}


class Receipt(BaseModel):
    id: UUID | None
    """Of the execution, unless `when` was false."""
    outcome: Outcome


@router.post("/hooks/{id}", openapi_extra={"requestBody": _BODY})
async def deliver_to_webhook(id: str, request: Request, server: Server) -> Receipt:
    """Signed as GitHub does or as Standard Webhooks, or with the secret as bearer token."""
    try:
        delivery = Delivery(dict(request.headers), await request.body())
    except TooLarge as error:
        delivery = Delivery(dict(request.headers), error)
    firing = await deliver(server.pool, server.plans, server.settings, id, delivery)
    return Receipt(id=firing.execution_id, outcome=firing.outcome)
