from headrace.definition.triggers import Schedule
from headrace.store import queue, schedules

BACKLOG = 2_000
READ = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE relname LIKE 'executions%' OR relname LIKE 'triggers%'
"""


async def look(db):
    await schedules.outlook(db)
    await queue.seconds_to_next_wake(db)
    waiting, _ = await queue.front(db)
    return waiting


async def test_plans_made_while_the_tables_were_empty_do_not_read_a_backlog(bench):
    async with bench.pool.acquire() as db:
        await db.execute("SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off")
        assert not await look(db)
        schedule = await bench.save(Schedule(name="hourly", every="1h"))
        await bench.tick(schedule.next_at)
        await db.execute(f"""
            INSERT INTO executions
            SELECT copy.* FROM executions e, generate_series(1, {BACKLOG}) n, jsonb_populate_record(
                e, jsonb_build_object('id', md5(n::text)::uuid, 'once_key', null) ||
                CASE WHEN n % 2 = 0 THEN jsonb_build_object('queued', true, 'wake_at', null)
                    ELSE jsonb_build_object('queued', false, 'wake_at', now()) END
            ) copy;
            INSERT INTO triggers OVERRIDING SYSTEM VALUE
            SELECT copy.* FROM triggers t, generate_series(1, {BACKLOG}) n, jsonb_populate_record(
                t, jsonb_build_object('id', -n, 'name', n::text)
            ) copy
        """)
        async with db.transaction():
            before = await db.fetchval(READ)
            assert len(await look(db)) == 1
            assert await db.fetchval(READ) - before < 20
