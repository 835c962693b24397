from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from headrace.planning.backfills import period_starts

BEGINS = {
    "day": lambda day: True,
    "week": lambda day: day.isoweekday() == 1,
    "month": lambda day: day.day == 1,
    "quarter": lambda day: day.day == 1 and day.month in (1, 4, 7, 10),
    "year": lambda day: (day.month, day.day) == (1, 1),
}


@given(st.sampled_from(list(BEGINS)), st.dates(max_value=date(9990, 1, 1)), st.integers(0, 800))
def test_the_periods_cover_the_range_and_no_more(period, first, days):
    start, last = first, first + timedelta(days=days)
    while not BEGINS[period](start):
        start -= timedelta(days=1)
    every_day = (start + timedelta(days=n) for n in range((last - start).days + 1))
    assert list(period_starts(period, first, last)) == list(filter(BEGINS[period], every_day))


def test_the_calendar_may_be_used_to_its_end():
    for period in BEGINS:
        assert len(list(period_starts(period, date.max, date.max))) == 1
