"""Brings the database up to date and finds a way into it."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

from headrace.accounts.first_admin import ensure_first_admin, issue_admin_token
from headrace.accounts.tokens import authenticate
from headrace.errors import HeadraceError, Unauthenticated
from headrace.settings import load_settings
from headrace.store.database import Pool, open_pool
from headrace_cli.home import Home, write_private
from headrace_migrations.upgrade import upgrade


def migrate(new_token: bool) -> str | None:
    """The admin's token, if this made the admin or a new token is asked for."""

    async def find(pool: Pool) -> str | None:
        token = await ensure_first_admin(pool)
        return await issue_admin_token(pool) if new_token and not token else token

    return _upgrade_then(find)


def main() -> None:
    """The launcher's step, in a process of its own so that the launcher stays small."""
    file = Home.at(None).token_file
    saved = file.read_text(errors="replace").strip() if file.exists() else ""

    async def find(pool: Pool) -> str:
        if token := await ensure_first_admin(pool):
            return token
        with suppress(Unauthenticated):
            if (await authenticate(pool, saved)).is_admin:
                return saved
        return await issue_admin_token(pool)

    try:
        write_private(file, _upgrade_then(find) or "")
    except HeadraceError as error:
        sys.exit(str(error))


def _upgrade_then(find_token: Callable[[Pool], Awaitable[str | None]]) -> str | None:
    url = load_settings().database_url
    upgrade(url)

    async def find() -> str | None:
        pool = await open_pool(url, size=1)
        try:
            return await find_token(pool)
        finally:
            await pool.close()

    return asyncio.run(find())
