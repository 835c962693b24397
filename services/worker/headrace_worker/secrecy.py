"""An attempt's secrets: it loads those that it names, and keeps them out of all that it reports."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from headrace.access.masking import RUN, SHORTEST_PART, Masker, texts_in
from headrace.access.sealing import Keyring
from headrace.definition.expressions import Scope
from headrace.definition.secrets import derived_values
from headrace.errors import Conflict
from headrace.model.states import Level
from headrace.planning.plan import PlannedJob, expressions_of
from headrace.sandbox.output import LONGEST_LINE
from headrace.settings import Settings
from headrace.store.database import Db
from headrace.store.executions import Execution
from headrace.store.secrets import SEALED_VARIABLES, sealed_variables
from headrace.vault.concealment import Concealer
from headrace.vault.secrets import read_secrets


class Secrecy:
    def __init__(self, settings: Settings, masker: Masker) -> None:
        self.masker = masker
        self.keyring = Keyring(settings)
        self.concealer = Concealer(self.keyring, masker)

    async def named(self, db: Db, names: Collection[str]) -> dict[str, str]:
        secrets = await read_secrets(db, self.keyring, names)
        for secret in secrets.values():
            self.masker.add(secret)
        return secrets

    async def variables(self, db: Db, execution: Execution) -> dict[str, Any]:
        if (keeper := execution.trigger_data.get(SEALED_VARIABLES)) is None:
            return execution.variables
        if (sealed := await sealed_variables(db, UUID(keeper))) is None:
            raise Conflict(f"Its secret variables were deleted with {keeper}; run its parent anew.")
        return self.concealer.reveal_variables(execution.variables, sealed)

    def learn(self, planned: PlannedJob, scope: Scope) -> None:
        """What an expression makes of a secret, such as one field of its JSON, is secret too."""
        for _, written in expressions_of(planned.job, planned.type) if self.masker else ():
            for text in _leaves(list(derived_values(written, scope, self.masker.holds))):
                if len(text) > SHORTEST_PART and not self.masker.holds(text):
                    self.masker.add(text)


def _leaves(value: Any) -> list[str]:
    if isinstance(value, dict | list | tuple):
        inner = value.values() if isinstance(value, dict) else value
        return [text for item in inner for text in _leaves(item)]
    return list(texts_in(value))


class LogMask:
    """Masks one job's log, where a secret may begin in one message and end in the next."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._ends: dict[Level, str] = {}

    def __call__(self, lines: str, level: Level) -> str:
        if not self._masker:
            return lines
        before = self._ends.get(level, "")
        self._ends[level] = (before + lines[-2 * RUN :])[-2 * RUN :]
        cut = len(lines) - lines.rfind("\n") > LONGEST_LINE
        return self._masker.mask(lines, before=before, cut=cut)
