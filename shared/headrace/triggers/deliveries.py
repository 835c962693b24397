"""Takes a webhook's delivery."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from headrace.access.sealing import Keyring
from headrace.definition.expressions import render
from headrace.definition.pipeline import choose_origin
from headrace.definition.triggers import Webhook
from headrace.errors import Conflict, HeadraceError, NotFound, TooLarge, Unauthenticated
from headrace.executions.plans import Plans
from headrace.executions.start import once_for
from headrace.model.ids import parse_id
from headrace.settings import Settings
from headrace.store import triggers
from headrace.store.database import Pool
from headrace.store.firings import Firing, add_firings
from headrace.store.globals import all_globals
from headrace.store.triggers import Trigger
from headrace.triggers.firing import Starter
from headrace.triggers.payloads import payload_of
from headrace.triggers.signatures import verify

# The one that a signature covers comes first, so that a replay cannot bring a key of its own.
_KEY_HEADERS = ("webhook-id", "x-github-delivery", "idempotency-key")


@dataclass(frozen=True, slots=True)
class Delivery:
    headers: Mapping[str, str]
    """With names in lower case."""
    body: bytes | TooLarge

    @property
    def key(self) -> str | None:
        return next(filter(None, map(self.headers.get, _KEY_HEADERS)), None)


async def _is_wanted(starter: Starter, hook: Trigger[Webhook], data: dict[str, Any]) -> bool:
    if hook.spec.when is None:
        return True
    origin = choose_origin((await starter.pipeline_of(hook)).origins, hook.spec.origin)
    scope = {
        "trigger": {"type": "webhook", "name": hook.spec.name, **data},
        "vars": origin.variables,
        "globals": await all_globals(starter.connection),
    }
    return bool(render(hook.spec.when.strip(), scope))


async def _take(
    starter: Starter, settings: Settings, hook: Trigger[Webhook], delivery: Delivery
) -> Firing:
    if isinstance(body := delivery.body, TooLarge):
        raise body
    sealed = await triggers.sealed_secrets(starter.connection, hook.id)
    secrets = list(map(Keyring(settings).unseal, sealed))
    verify(delivery.headers, body, secrets, time.time())
    if hook.spec.paused:
        raise Conflict(f"The webhook {hook.spec.name} is paused; resume it, and send this again.")
    data = payload_of(delivery.headers, body, secrets, settings)
    if not await _is_wanted(starter, hook, data):
        return Firing(hook.id, "filtered", "The webhook's `when` is false for this delivery.")
    once = None
    if delivery.key:
        once = once_for("webhook", hook.id, delivery.key, request=hashlib.sha256(body).hexdigest())
    return await starter.start(hook, data, once)


async def deliver(
    pool: Pool, plans: Plans, settings: Settings, hook_id: str, delivery: Delivery
) -> Firing:
    """Raises the reason for a refusal or an error, once that is on record."""
    fault: HeadraceError | None = None
    async with pool.acquire() as connection, connection.transaction():
        hook = await triggers.hold_webhook(connection, parse_id(hook_id, "webhook"))
        if hook is None:
            raise NotFound(f"There is no webhook {hook_id!r}.")
        try:
            firing = await _take(Starter(connection, plans), settings, hook, delivery)
        except (Unauthenticated, TooLarge) as error:
            fault, firing = error, Firing(hook.id, "refused", str(error))
        except HeadraceError as error:
            fault, firing = error, Firing(hook.id, "error", str(error))
        await add_firings(connection, [replace(firing, key=delivery.key)])
    if fault:
        raise fault
    return firing
