from hypothesis import given
from hypothesis import strategies as st

from headrace.sandbox.output import LONGEST_LINE, Lines

PARTS = st.sampled_from([b"\n", b"\r", b"a", b"\xc3", b"\xa9", b"\xff", b"\xe2\x82", b"\xac"])


@given(st.lists(st.lists(PARTS, min_size=1).map(b"".join)))
def test_the_text_is_the_same_wherever_the_stream_is_cut(chunks):
    lines = Lines()
    given_out = [lines.feed(chunk) for chunk in [*chunks, b""]]
    text = b"".join(chunks).decode(errors="replace")
    text += "\n" if text and not text.endswith("\n") else ""
    assert "".join(given_out) == text.replace("\r\n", "\n")
    assert all(part.endswith("\n") for part in given_out if part)


def test_an_endless_line_is_passed_on_in_bounded_pieces():
    lines = Lines()
    pieces = [lines.feed(chunk) for chunk in [b"x" * 10_000] * 100 + [b""]]
    assert max(map(len, pieces)) <= LONGEST_LINE + 10_001
    assert "".join(pieces).count("x") == 1_000_000
