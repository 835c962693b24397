"""The caller, as the API shows them."""

from pydantic import BaseModel

from headrace.access.caller import Caller, Grant
from headrace.accounts.users import get_user
from headrace.store.database import Db


class Me(BaseModel):
    name: str
    email: str | None
    roles: list[str]
    is_admin: bool
    has_password: bool
    grants: list[Grant]
    """Of all their roles."""


async def show_caller(db: Db, caller: Caller) -> Me:
    user = await get_user(db, caller, caller.name)
    return Me(
        name=caller.name,
        email=user.email,
        roles=list(caller.roles),
        is_admin=caller.is_admin,
        has_password=user.has_password,
        grants=list(dict.fromkeys(caller.grants)),
    )
