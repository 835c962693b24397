import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.access.sealing import Keyring, new_key
from headrace.errors import Conflict
from headrace.settings import Settings

OLD, NEW = new_key(), new_key()


def ring(*keys):
    return Keyring(Settings(secret_keys=", ".join(keys)))


@given(st.binary())
def test_what_an_older_key_sealed_is_read_under_a_newer_one(plain):
    assert ring(NEW, OLD).unseal(ring(OLD).seal(plain)) == plain


def test_the_newest_key_seals_and_never_twice_alike():
    first, second = (ring(NEW, OLD).seal(b"correct horse") for _ in range(2))
    assert first != second
    assert b"horse" not in first
    assert ring(NEW).unseal(first) == b"correct horse"


@pytest.mark.parametrize(
    "use",
    [
        lambda: ring().seal(b"x"),
        lambda: ring("short").seal(b"x"),
        lambda: ring().unseal(ring(OLD).seal(b"x")),
        lambda: ring(NEW).unseal(ring(OLD).seal(b"x")),
    ],
)
def test_a_missing_or_wrong_key_says_what_to_set_and_how(use):
    with pytest.raises(Conflict, match=r"HEADRACE_SECRET_KEYS.*openssl rand"):
        use()


@pytest.mark.parametrize("length", [8, 12, 21, -1])
def test_a_damaged_value_is_refused(length):
    with pytest.raises(Conflict, match="damaged"):
        ring(OLD).unseal(ring(OLD).seal(b"correct horse")[:length])
