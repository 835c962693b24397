import pytest

from headrace.connections.checks import check_connection
from headrace.definition.connection import ConnectionDocument
from headrace.definition.secrets import spells_host
from headrace.errors import Invalid


def check(url="https://example.org/v1", type="http", **options):
    check_connection(ConnectionDocument(code="SITE", type=type, url=url, options=options))


@pytest.mark.parametrize(
    "written",
    [
        {"url": "https://me:hunter2@example.org"},
        {"url": "https://me:hunter2/x@example.org"},
        {"url": "https://hunter2@example.org"},
        {"url": "https://example.org/?api_key=hunter2"},
        {"url": "ftp://me:hunter2@example.org"},
        {"username": "me", "password": "hunter2"},
        {"username": "me", "password": "hunter2${secrets.A}"},
        {"username": "me", "password": "hunter2${"},
        {"username": "me", "password": "${'hunter2'}"},
        {"username": "me", "pasword": "hunter2"},
        {"token": "hunter2"},
        {"headers": {"Authorization": "Bearer hunter2"}},
        {"headers": {"X-Api-Key": "hunter2"}},
        {"query": {"access_token": "hunter2"}},
        {"token_url": "http://a:hunter2@b", "client_id": "a", "client_secret": "${secrets.A}"},
    ],
)
def test_a_typed_credential_is_refused_and_not_quoted(written):
    with pytest.raises(Invalid) as refusal:
        check(**written)
    assert "hunter2" not in repr(refusal.value.problems)


@pytest.mark.parametrize(
    "written",
    [
        {"url": "http://[::1]:8080/people/@me"},
        {"url": "http://example.org:8080/people/@me"},
        {"auth": "basic", "username": "me", "password": "${ secrets.A }"},
        {"headers": {"Authorization": "Token ${secrets.A}", "Accept": "text/csv"}},
    ],
)
def test_credentials_from_secrets_are_taken(written):
    assert check(**written) is None


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"type": "htp"}, "did you mean 'http'"),
        ({"url": "example.org"}, "url: should be an address"),
        ({"url": "https://example.org:99999"}, "url: should be an address"),
        ({"url": "https://exa\u200dmple..org"}, "url: should be an address"),
        ({"url": "${secrets.A}"}, "spell the URL out"),
        ({"usernme": "me"}, "did you mean 'username'"),
        ({"username": "${vars.a}"}, "only expression"),
        ({"username": "me", "token": "${secrets.A}"}, "mix basic and bearer"),
        ({"client_id": "me"}, "needs token_url and client_secret"),
    ],
)
def test_a_mistake_is_named(written, message):
    with pytest.raises(Invalid, match=message):
        check(**written)


@pytest.mark.parametrize(
    ("url", "spelled"),
    [
        ("https://example.org/${vars.a}?b=${item}", True),
        ("https://${vars.user}:${secrets.A}@example.org/", True),
        ("${secrets.HOOK}", True),
        ("${secrets.BASE}/${vars.a}", True),
        ("${secrets.BASE}${vars.a}", False),
        ("${secrets.A if false else vars.a}", False),
        ("${vars.a}/x", False),
        ("${vars.a}@example.org/", False),
        ("${vars.a}://example.org/", False),
        ("https://example.org${vars.a}", False),
        ("https://example.org:${vars.a}/", False),
        (" https://${vars.a}.example.org/", False),
    ],
)
def test_a_host_is_spelled_out_if_no_run_can_choose_it(url, spelled):
    assert spells_host(url) is spelled
