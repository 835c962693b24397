from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.definition.notify import Digest, Notify, Occasion
from headrace.notifications.attempts import turns
from headrace.planning.notices import addressees
from headrace.store.outbox import Head

NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize("eve", ["2027-03-26", "2027-10-29"])
def test_a_digest_goes_once_a_day_while_the_clocks_change(eve):
    digest = Digest(at="02:30", timezone="Europe/Berlin")
    start = datetime.fromisoformat(f"{eve}T12:00Z")
    times = {digest.next_after(start + timedelta(minutes=10 * n)) for n in range(3 * 144)}
    days = sorted(time.astimezone(ZoneInfo("Europe/Berlin")).date() for time in times)
    assert days == [start.date() + timedelta(days=n) for n in (1, 2, 3, 4)]


@given(st.integers(0, 365 * 24 * 60), st.sampled_from(["UTC", "America/Nuuk", "Pacific/Auckland"]))
def test_a_digest_is_due_within_a_day_at_its_local_time(minutes, zone):
    moment = NOON + timedelta(minutes=minutes)
    due = Digest(at="8:05", timezone=zone).next_after(moment)
    assert moment < due <= moment + timedelta(hours=25)
    assert f"{due.astimezone(ZoneInfo(zone)):%H:%M}" == "08:05"


def test_a_recipient_is_told_once_at_once_and_once_in_the_digest():
    rules = [Notify(to="a@x.org", attach_logs=True), Notify(to="a@x.org")]
    rules += [Notify(to="a@x.org", digest=True), Notify(to="b@x.org", origins="!FR")]
    found = addressees(rules, Occasion.FAILURE, "fr", NOON)
    assert {(each.recipient, each.attach_logs, each.digest_at) for each in found} == {
        ("a@x.org", True, None),
        ("a@x.org", False, NOON + timedelta(hours=20)),
    }


def test_waiting_mail_takes_no_place_from_urls():
    heads = [Head(n, "email", f"{n}@x.org", 0) for n in range(50)]
    heads += [Head(50, "url", "busy", 0), Head(51, "url", "free", 0), Head(52, "url", "later", 1)]
    chosen = turns(heads, {"0@x.org": "email", "busy": "url"})
    assert [head.id for head in chosen] == [1, 2, 3, 4, 5, 6, 7, 51]
