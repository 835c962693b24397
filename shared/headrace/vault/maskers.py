"""Masks what is shown of a run but was not written by its worker, such as rows of its data."""

from uuid import UUID

from headrace.access.masking import Masker
from headrace.access.sealing import Keyring
from headrace.connections.checks import secrets_of
from headrace.planning.plan import Plan
from headrace.store.connections import find_connection
from headrace.store.database import Db
from headrace.store.executions import Execution
from headrace.store.secrets import SEALED_VARIABLES, sealed_fields, sealed_variables
from headrace.vault.concealment import Concealer
from headrace.vault.secrets import read_secrets


async def masker_of_run(db: Db, keyring: Keyring, execution: Execution, plan: Plan) -> Masker:
    """Knows the secrets that the plan and its connections name, as they are now, and those that
    the execution was given or returned, as they were."""
    names = set(plan.secrets)
    for code in plan.connections:
        if connection := await find_connection(db, code):
            names |= secrets_of(connection)
    masker = Masker((await read_secrets(db, keyring, names)).values())
    keeper = execution.trigger_data.get(SEALED_VARIABLES)
    variables = await sealed_variables(db, UUID(keeper)) if keeper else None
    for sealed in filter(None, (variables, *await sealed_fields(db, execution.id))):
        Concealer(keyring, masker).unseal(sealed)
    return masker
