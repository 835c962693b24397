from datetime import UTC, datetime, timedelta
from itertools import takewhile

from hypothesis import given
from hypothesis import strategies as st

from headrace.definition.timing import next_tick, timing_of
from headrace.definition.triggers import Schedule
from headrace.planning.ticks import take_turn

START = datetime(2027, 10, 30, 23, tzinfo=UTC)
TIMES = [{"every": "1s"}, {"every": "7500ms"}, {"cron": "*/7 * * * *"}, {"cron": "* 5 * * * *"}]


@given(
    st.sampled_from([*TIMES, {"at": "2027-10-30T23:10:00Z"}]),
    st.sampled_from(["latest", "all", "none"]),
    st.floats(0, 3 * 3600),
)
def test_turns_run_the_ticks_that_missed_asks_for_and_none_twice(times, missed, late):
    schedule = Schedule(name="s", missed=missed, timezone="Europe/Berlin", **times)
    timing = timing_of(schedule, START)
    due = next_tick(timing, START)
    now = due + timedelta(seconds=late)
    missed_until = now - timedelta(seconds=2)
    come = list(takewhile(lambda tick: tick <= now, timing.ticks(START)))
    expected = {
        "all": come,
        "latest": come[-1:] if due <= missed_until else come,
        "none": [tick for tick in come if tick > missed_until],
    }
    ran = []
    while due and due <= now:
        turn = take_turn(schedule, timing, due, now, missed_until)
        ran, due = ran + turn.ticks, turn.next_at
    assert ran == expected[missed]
    assert due == next_tick(timing, now)


def test_an_outage_of_years_takes_one_turn():
    schedule, now = Schedule(name="s", cron="* * * * * *"), START + timedelta(days=3000)
    turn = take_turn(schedule, timing_of(schedule, START), START, now, now)
    assert (turn.missed, turn.ticks) == (START, [now])
