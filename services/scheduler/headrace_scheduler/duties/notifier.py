"""Sends what is due in the outbox. A pass only starts attempts, so no receiver can hold it up."""

import asyncio
from importlib import import_module

from headrace.logs import log
from headrace.notifications.attempts import ATTEMPT_SECONDS, turns
from headrace.store import outbox
from headrace.store.outbox import Channel, Message
from headrace_scheduler.duty import Duty, Parts

_CLAIM_SECONDS = ATTEMPT_SECONDS + 10


class Notifier(Duty):
    words = (outbox.OUTBOX,)
    sweep_seconds = 60

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self._attempts = asyncio.TaskGroup()
        self._busy: dict[str, Channel] = {}

    async def repeat(self) -> None:
        async with self._attempts:
            await super().repeat()

    async def run_pass(self) -> float | None:
        heads = await outbox.heads(self.parts.pool)
        for head in turns(heads, self._busy):
            if message := await outbox.claim(self.parts.pool, head.id, _CLAIM_SECONDS):
                self._busy[head.recipient] = head.channel
                self._attempts.create_task(self._attempt(head.recipient, message))
            else:
                self.hear([outbox.OUTBOX])
        return min((head.due_in for head in heads if head.due_in > 0), default=None)

    async def _attempt(self, recipient: str, message: Message) -> None:
        try:
            # A server that sends nothing never pays for the mail and HTTP libraries.
            sending = await asyncio.to_thread(import_module, "headrace.notifications.sending")
            await sending.attempt(self.parts.pool, message, self.parts.settings)
        except Exception:
            log.exception("attempt not recorded", message=str(message.id))
        finally:
            del self._busy[recipient]
            self.hear([outbox.OUTBOX])
