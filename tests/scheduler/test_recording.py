from uuid import uuid4

from hypothesis import given
from hypothesis import strategies as st

from headrace.executions.record import next_in_line
from headrace.model.reports import Ending, Entry, Report
from headrace.model.states import Status
from headrace.store import queue, services
from headrace.store.transitions import Hold
from headrace_scheduler.duties.recorder import record_all

ID = uuid4()


@given(st.lists(st.lists(st.tuples(st.integers(1, 2), st.integers(1, 6)), max_size=8), max_size=5))
def test_reports_apply_once_and_in_order_however_they_arrive(batches):
    applied = []
    for batch in [*batches, [(2, number) for number in range(1, 7)]]:
        holds = {ID: Hold(ID, 2, len(applied), 1, "RUNNING", False, False)}
        reports = next_in_line([Report(ID, *each) for each in batch], holds)
        applied += [(report.attempt, report.number) for report in reports]
    assert applied == [(2, number) for number in range(1, 7)]


async def queued(pool, count):
    await pool.execute(
        """
        INSERT INTO users (name, roles) VALUES ('someone', '{}');
        INSERT INTO pipelines (code, title, description, tags, type, visibility, pool, origins,
            owner_id, draft, draft_by)
        VALUES ('ABC', 'ABC', '', '{}', 'normal', 'private', 'default', '[]', 1, '', 1);
        INSERT INTO versions (pipeline_id, number, source, body, comment, published_by)
        VALUES (1, 1, '', '', '', 1);
        """
    )
    rows = await pool.fetch(
        """
        INSERT INTO executions (id, pipeline_id, version_id, origin, mode, trigger, trigger_data,
            variables, files, executed_by, is_cleanup, ancestors, priority, status, queued,
            scheduled_for)
        SELECT gen_random_uuid(), 1, 1, 'ABC', 'run', 'request', '{}', '{}', '{}', 1, false, '{}',
            0, 'SCHEDULED', true, now()
        FROM generate_series(1, $1) RETURNING id
        """,
        count,
    )
    return [row[0] for row in rows]


async def scheduler(pool, listener, lease):
    presence = services.Presence("scheduler")
    await services.hold_presence(listener, presence)
    await services.renew(pool, presence, lease)
    async with pool.acquire() as connection, connection.transaction():
        return presence, await services.take_lead(connection, presence)


async def test_one_scheduler_leads_and_a_stale_leader_admits_nothing(pool):
    (execution,) = await queued(pool, 1)
    async with pool.acquire() as listener:
        first, leads = await scheduler(pool, listener, 60)
        assert (leads, (await scheduler(pool, listener, 60))[1]) == (True, False)
        await services.renew(pool, first, -1)
        second, leads = await scheduler(pool, listener, 60)
    assert leads
    assert await queue.assign(pool, first.id, {execution: 7}) == []
    assert [ticket.attempt for ticket in await queue.assign(pool, second.id, {execution: 7})] == [1]


async def test_a_report_that_postgres_refuses_fails_only_its_own_execution(pool):
    bad, good = await queued(pool, 2)
    async with pool.acquire() as listener:
        leader, _ = await scheduler(pool, listener, 60)
    await queue.assign(pool, leader.id, {bad: 7, good: 7})
    success = Ending(Status.FINISHED_SUCCESS)
    reports = [
        Report(bad, 1, 1, entries=[Entry("log", "\0")], ending=success),
        Report(good, 1, 1, ending=success),
        Report(good, 1, 2, ending=Ending(Status.FAILED)),
    ]
    await record_all(pool, reports)
    ended = dict(map(tuple, await pool.fetch("SELECT id, status FROM executions")))
    assert ended == {bad: "FAILED", good: "FINISHED_SUCCESS"}
