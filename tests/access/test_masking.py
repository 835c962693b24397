import base64
import json
import textwrap
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.access.masking import MASK, Masker
from headrace.model.fields import shown

secrets = st.text("abcXYZ019/+&%='\"\\é€ ", min_size=8, max_size=120).filter(
    lambda text: text == text.strip()
)
ENCODINGS = [
    str,
    quote,
    quote_plus,
    lambda text: quote(text, safe=""),
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: repr(text)[1:-1],
    lambda text: base64.b64encode(text.encode()).decode(),
    lambda text: text.encode().hex(),
]


@given(secrets, st.sampled_from(ENCODINGS))
def test_a_secret_is_hidden_in_each_form_and_the_rest_stays(secret, encode):
    masker, text = Masker([secret]), f"one\n<{encode(secret)}>\r\n\ntwo"
    assert masker.mask(text) == f"one\n<{MASK}>\r\n\ntwo"
    assert masker.holds({"key": [text]})


@given(secrets, st.binary(max_size=5), st.binary(max_size=5), st.booleans())
def test_base64_is_hidden_at_any_alignment_and_when_wrapped(secret, before, after, url_safe):
    encode = base64.urlsafe_b64encode if url_safe else base64.b64encode
    text = "\n".join(textwrap.wrap(encode(before + secret.encode() + after).decode(), 20))
    left = Masker([secret]).mask(text).replace(MASK, "").replace("\n", "")
    assert len(left) <= (len(before) + len(after)) * 4 / 3 + 5


@given(st.integers(0, 73))
def test_a_secret_that_a_message_has_shortened_is_hidden(lead):
    secret = "correct-horse-battery-staple-" * 4
    assert Masker([secret]).mask(shown("_" * lead + secret)) == f"'{'_' * lead}{MASK}...'"


def test_each_line_of_a_secret_is_hidden_wherever_it_stands():
    masker = Masker(["{\r\n  first line\r\n  and a much longer second line\r\n}\r\n"])
    text = "2:and a much longer second line\n{\n1:first line"
    assert masker.mask(text) == "2:***\n{\n1:***"


def test_secrets_that_overlap_leave_nothing_of_either():
    assert Masker(["abcdef", "defghi"]).mask("<abcdefghi>") == "<***>"


@pytest.mark.parametrize("at", range(1, 12))
def test_a_secret_is_hidden_on_both_sides_of_a_cut(at):
    masker, secret = Masker(["open-sesame!"]), "open-sesame!"
    assert masker.mask(f"<{secret[:at]}", cut=True) == "<***"
    assert masker.mask(f"{secret[at:]}>", before=f"<{secret[:at]}") == "***>"


def test_values_are_masked_in_keys_and_numbers_and_else_left_as_they_are():
    masker, clean = Masker(["482913"]), {"a": [1, None, True, "text"]}
    assert masker.mask_value(clean) is clean
    assert masker.mask_value({"482913": [482913, 2, None]}) == {MASK: [MASK, 2, None]}


def test_a_shared_start_is_not_the_secret():
    masker = Masker(["https://hooks.example.org/services/T0KEN"])
    assert not masker.holds("https://hooks.example.org/status")
