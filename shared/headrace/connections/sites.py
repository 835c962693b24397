"""The two ways to make an HTTP call: to a URL behind the address guard, or through a connection."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from ipaddress import ip_network

import httpx

from headrace.connections import oauth
from headrace.connections.declaration import OpenConnection
from headrace.connections.guard import Network
from headrace.connections.http import Call, basic, build_request, exchange, same_origin
from headrace.connections.http_options import HttpOptions
from headrace.connections.roots import is_under, under
from headrace.connections.transport import guarded_client
from headrace.errors import JobFailed

_ANYWHERE = (ip_network("0.0.0.0/0"), ip_network("::/0"))


@asynccontextmanager
async def call_url(
    call: Call, allowed: Sequence[Network], holds_secret: Callable[[str], bool]
) -> AsyncIterator[httpx.Response]:
    async with await guarded_client(allowed) as client:
        request = build_request(client, call)

        def objection(url: httpx.URL) -> str | None:
            if not same_origin(request.url, url) and holds_secret(str(url)):
                return "that address holds a secret, which goes only to a host that is spelled out"
            return None

        async with exchange(client, request, objection) as response:
            yield response


@asynccontextmanager
async def call_connection(
    connection: OpenConnection[HttpOptions], call: Call
) -> AsyncIterator[httpx.Response]:
    """The call's `target` is a path. An admin chose the host, so it may have any address."""
    if any(name.lower() == "host" for name in call.headers):
        raise JobFailed(f"The connection {connection.code} sets the host; leave `Host` out.")
    options, url = connection.options, under(connection.url, call.target)
    async with await guarded_client(_ANYWHERE) as client:
        own = {**options.headers, **await _authorization(client, connection)}
        taken = {name.lower() for name in call.headers}
        headers = {name: value for name, value in own.items() if name.lower() not in taken}
        query = {name: [value] for name, value in options.query.items()} | dict(call.query)
        whole = replace(call, target=url, query=query, headers={**headers, **call.headers})
        request, root = build_request(client, whole), httpx.URL(connection.url)

        def objection(url: httpx.URL) -> str | None:
            if same_origin(root, url) and is_under(root, url):
                return None
            return f"that is outside the connection {connection.code}"

        async with exchange(client, request, objection) as response:
            if response.status_code == 401:
                oauth.forget_token(connection)
            yield response


async def _authorization(
    client: httpx.AsyncClient, connection: OpenConnection[HttpOptions]
) -> dict[str, str]:
    options = connection.options
    if options.username:
        return {"Authorization": basic(options.username, options.password or "")}
    token = await oauth.access_token(client, connection) if options.token_url else options.token
    return {"Authorization": f"Bearer {token}"} if token else {}
