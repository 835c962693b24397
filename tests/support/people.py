"""Users and roles for tests. Names are unique, so that tests can share a server."""

from uuid import uuid4

from tests.support.api import Api, body_of

PASSWORD = "correct horse battery"


def unique(stem):
    return f"{stem}-{uuid4().hex[:10]}"


def make_role(admin, *grants, location=None):
    """Gives its name. A grant reads `TABLE_READ`, or `LOAD_ORIGIN=CASES/FR`."""
    parts = (grant.partition("=") for grant in grants)
    listed = [{"permission": name, "target": target or None} for name, _, target in parts]
    role = {"name": unique("role"), "grants": listed, "location": location}
    return body_of(admin.post("/roles", json=role))["name"]


def make_user(admin, *roles, grants=(), location=None, **fields):
    """A client for a new user, with `.name` and `.token`. `grants` go into a role of their own.

    `make_user(api, "loader", grants=["LOAD_ORIGIN=CASES/FR"], email="fr@example.org")`
    """
    if grants:
        roles = (*roles, make_role(admin, *grants, location=location))
    user = body_of(admin.post("/users", json={"name": unique("user"), "roles": roles, **fields}))
    token = body_of(admin.post(f"/users/{user['name']}/tokens", json={}))["token"]
    client = admin.with_token(token)
    client.name, client.token = user["name"], token
    return client


def browser(admin):
    """A client with no token, which keeps cookies.

    It has an address of its own, as a proxy on loopback would report it, so that one test's
    failed sign-ins do not count against another's.
    """
    client, digits = Api(admin.url, None), uuid4().hex
    client.address = f"2001:db8:{digits[:4]}:{digits[4:8]}::1"
    client.headers["X-Forwarded-For"] = client.address
    return client


def signed_in(admin, name, password=PASSWORD):
    client = browser(admin)
    body_of(client.post("/sign-in", json={"name": name, "password": password}))
    return client
