import asyncio
from datetime import timedelta

import pytest

from headrace.definition.triggers import Schedule
from headrace.model.reports import now
from headrace.planning.ticks import TICKS_PER_TURN
from headrace.store.firings import KEPT
from headrace.triggers.ticking import fire_due

HOUR = timedelta(hours=1)


def hourly(name="hourly", **fields):
    return Schedule(name=name, every="1h", **fields)


async def hours(bench, first):
    return [(row["scheduled_for"] - first) / HOUR for row in await bench.executions()]


async def mail(bench):
    return await bench.pool.fetch("SELECT recipient, subject FROM notifications")


@pytest.mark.parametrize(
    ("missed", "ran", "outcomes"),
    [
        ("latest", [3], ["missed", "started"]),
        ("all", [0, 1, 2, 3], ["started"] * 4),
        ("none", [], ["missed"]),
    ],
)
async def test_missed_says_which_ticks_of_an_outage_run(bench, missed, ran, outcomes):
    schedule = await bench.save(hourly(missed=missed))
    for started in range(1, 6):
        await bench.tick(schedule.next_at + 3.5 * HOUR)
        assert await hours(bench, schedule.next_at) == ran[:started]
        await bench.end_all()
    assert await bench.outcomes(schedule) == outcomes
    assert (await bench.read(schedule.spec)).next_at == schedule.next_at + 4 * HOUR


@pytest.mark.parametrize(
    ("overlap", "meanwhile", "afterwards"),
    [
        ("skip", ["started", "skipped", "skipped"], [0]),
        ("queue", ["started", "queued", "queued"], [0, 1]),
        ("allow", ["started"] * 3, [0, 1, 2]),
    ],
)
async def test_overlap_says_what_becomes_of_a_tick_during_a_run(
    bench, overlap, meanwhile, afterwards
):
    schedule = await bench.save(hourly(overlap=overlap))
    for hour in range(3):
        await bench.tick(schedule.next_at + hour * HOUR)
    assert await bench.outcomes(schedule) == meanwhile
    await bench.end_all()
    await bench.tick(schedule.next_at + 2.5 * HOUR)
    assert await hours(bench, schedule.next_at) == afterwards


async def test_a_tick_runs_once_whoever_fires_it_and_however_often(bench):
    schedule = await bench.save(hourly(overlap="allow"))
    await asyncio.gather(*(bench.tick(schedule.next_at) for _ in range(3)))
    await bench.pool.execute("UPDATE triggers SET next_at = $1", schedule.next_at)
    await bench.tick(schedule.next_at)
    assert await hours(bench, schedule.next_at) == [0]
    assert await bench.outcomes(schedule) == ["started"]


async def test_nothing_runs_for_the_time_of_a_pause(bench):
    await bench.save(hourly(missed="all", paused=True))
    await bench.pool.execute("UPDATE triggers SET next_at = next_at - interval '24.5 hours'")
    await bench.tick(now())
    schedule = await bench.save(hourly(missed="all", paused=False))
    await bench.tick(now())
    assert await bench.executions() == []
    assert now() < schedule.next_at <= now() + HOUR / 2
    await bench.tick(schedule.next_at)
    assert await hours(bench, schedule.next_at) == [0]


async def test_a_pause_drops_the_queue(bench):
    schedule = await bench.save(hourly(missed="all"))
    await bench.tick(schedule.next_at + 2 * HOUR)
    assert (await bench.save(hourly(missed="all", paused=True))).queued == 0
    assert await bench.outcomes(schedule) == ["started", "skipped", "skipped"]


async def test_the_next_tick_runs_what_was_published_since_the_last(bench):
    schedule = await bench.save(hourly(overlap="allow"))
    await bench.tick(schedule.next_at)
    await bench.publish("MAIN", variables={"added": {"default": "new"}})
    await bench.tick(schedule.next_at + HOUR)
    assert [row["variables"] for row in await bench.executions()] == [{}, {"added": "new"}]


async def test_a_schedule_that_cannot_be_evaluated_is_paused_and_stops_no_other(bench):
    broken, sound = await bench.save(hourly("broken")), await bench.save(hourly("sound"))
    lost_zone = """spec = spec::jsonb || '{"timezone": "Lost/Zone"}'"""
    await bench.pool.execute(f"UPDATE triggers SET {lost_zone} WHERE id = $1", broken.id)
    await bench.tick(sound.next_at)
    assert (await bench.outcomes(broken), await bench.outcomes(sound)) == (["error"], ["started"])
    assert "unknown time zone 'Lost/Zone'" in (await bench.read(broken.spec)).pause_reason


async def test_ticks_that_cannot_start_are_recorded_and_the_owner_hears_once(bench):
    schedule = await bench.save(hourly())
    await bench.publish("MAIN", variables={"year": {"required": True}})
    for hour in range(2):
        await bench.tick(schedule.next_at + hour * HOUR)
    await bench.publish("MAIN")
    await bench.tick(schedule.next_at + 2 * HOUR)
    assert await bench.outcomes(schedule) == ["error", "error", "started"]
    assert "'year' is required" in (await bench.firings(schedule))[0]["reason"]
    assert len(await mail(bench)) == 1


async def test_a_schedule_acts_as_its_last_editor_and_pauses_when_they_are_disabled(bench):
    editor = await bench.add_user("editor")
    await bench.save(hourly())
    schedule = await bench.save(hourly(overlap="allow"), user=editor)
    await bench.tick(schedule.next_at)
    await bench.pool.execute("UPDATE users SET disabled = true WHERE id = $1", editor)
    await bench.tick(schedule.next_at + HOUR)
    assert [row["executed_by"] for row in await bench.executions()] == [editor]
    assert "editor, who is disabled" in (await bench.read(schedule.spec)).pause_reason
    assert [tuple(row) for row in await mail(bench)] == [
        ("owner@example.org", "The schedule hourly of MAIN was paused")
    ]
    resumed = await bench.save(hourly(overlap="allow", paused=False))
    assert (resumed.editor, resumed.pause_reason) == ("owner", None)


async def test_only_recent_ticks_are_kept_but_no_queued_one_is_dropped(bench):
    started = await bench.save(hourly("started", missed="all", overlap="allow"))
    queued = await bench.save(hourly("queued", missed="all"))
    await bench.tick(queued.next_at + 130 * HOUR)
    assert await bench.outcomes(started) == ["started"] * KEPT
    assert await bench.outcomes(queued) == ["started"] + ["queued"] * 130


async def test_a_tick_that_comes_again_during_its_run_stops_no_schedule(bench):
    """As when it is resumed through an API whose clock is behind the scheduler's."""
    schedule = await bench.save(hourly(overlap="queue"))
    await bench.tick(schedule.next_at)
    await bench.pool.execute("UPDATE triggers SET next_at = $1", schedule.next_at)
    await bench.tick(schedule.next_at)
    await bench.end_all()
    await bench.tick(schedule.next_at + HOUR)
    assert await hours(bench, schedule.next_at) == [0, 1]
    assert (await bench.read(schedule.spec)).queued == 0


async def test_one_transaction_takes_the_punctual_first_and_little_of_a_backlog(bench):
    for name in ("one", "two", "punctual"):
        punctual = await bench.save(hourly(name, missed="all"))
    behind = "UPDATE triggers SET next_at = next_at - interval '150 hours' WHERE id <> $1"
    await bench.pool.execute(behind, punctual.id)
    async with bench.pool.acquire() as db, db.transaction():
        await fire_due(db, bench.plans, punctual.next_at, punctual.next_at - HOUR)
    assert await bench.outcomes(punctual) == ["started"]
    assert await bench.pool.fetchval("SELECT count(*) FROM firings") == 1 + TICKS_PER_TURN
    await bench.tick(punctual.next_at)
    assert await bench.pool.fetchval("SELECT count(*) FROM firings") == 1 + 2 * 151


@pytest.mark.parametrize("every", ["1.1h", "1001ms"])
async def test_saving_the_same_interval_again_does_not_put_off_its_tick(bench, every):
    first = await bench.save(Schedule(name="same", every=every))
    assert await bench.save(Schedule(name="same", every=every)) == first
