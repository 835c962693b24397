import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.model.durations import format_duration, parse_duration
from headrace.model.scalars import as_text, dump_spelled, load_spelled, plain, resolve, storable


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("500ms", 0.5),
        ("1h30m", 5400),
        ("1h 30m", 5400),
        ("1.5S", 1.5),
        ("P1DT2H", 93600),
        ("2w", 1209600),
    ],
)
def test_durations_are_read(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "30", "-1s", "P1M", "PT", "1m1h", "soon", "99999999d"])
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(ValueError, match=r"not a duration|longer than"):
        parse_duration(text)


@given(st.integers(0, 10**11))
def test_a_written_duration_reads_back(milliseconds):
    assert round(parse_duration(format_duration(milliseconds / 1000)) * 1000) == milliseconds


@given(
    st.from_regex(
        r"[-+]?[0-9_]{0,25}\.?[0-9]{0,25}([eE]-?[0-9]{1,3})?|TRUE|False|NO", fullmatch=True
    )
)
def test_a_scalar_keeps_its_spelling_through_storage_and_processes(text):
    value = pickle.loads(pickle.dumps(load_spelled(dump_spelled([resolve(text)]))))[0]
    assert as_text(value) == text


def test_only_json_numbers_are_numbers():
    written = ["7", "1.10", "TRUE", "007", "0x10", "+33612345678", "NO", "2026-01-01"]
    assert plain([resolve(text) for text in written]) == [7, 1.1, True, *written[3:]]


@given(st.text(st.characters()))
def test_any_text_can_be_made_storable(text):
    assert b"\0" not in storable(text).encode()
    assert len(storable(text)) == len(text)
