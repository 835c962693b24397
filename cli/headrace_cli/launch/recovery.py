"""Recovers a lost admin, through the database itself."""

import asyncio
import json
import os
from pathlib import Path

from headrace.accounts.first_admin import recover_admin
from headrace.accounts.users import NewUser
from headrace.errors import Unavailable
from headrace.model.fields import parse
from headrace.store.database import open_migrated_pool
from headrace_cli.home import Home, write_private


async def _recover(url: str, name: str) -> str:
    pool = await open_migrated_pool(url, size=1)
    try:
        return await recover_admin(pool, parse(NewUser, {"name": name}).name)
    finally:
        await pool.close()


def recover(given_home: Path | None, name: str) -> str:
    """The admin's new token. A home's own commands use it from then on."""
    if not given_home and (url := os.environ.get("HEADRACE_DATABASE_URL")):
        return asyncio.run(_recover(url, name))
    home = Home.at(given_home)
    if not (home.claimed() and home.stores_file.exists()):
        raise Unavailable(
            f"No server is running in {home.path}: start it with `headrace up`, "
            "or set HEADRACE_DATABASE_URL."
        )
    url = json.loads(home.stores_file.read_bytes())["HEADRACE_DATABASE_URL"]
    token = asyncio.run(_recover(url, name))
    write_private(home.token_file, token)
    if address := home.address():
        write_private(home.client_file, json.dumps({"url": address[0], "token": token}) + "\n")
    return token
