from headrace.executions.backfill_requests import BackfillRequest, request_backfill
from headrace.settings import Settings
from headrace.store.pipelines import get_pipeline
from headrace.store.users import get_caller
from headrace_scheduler.duties.backfiller import Backfiller
from headrace_scheduler.duty import Parts


async def test_a_scheduler_that_has_lost_the_lead_starts_no_run(bench):
    pool, settings = bench.pool, Settings()
    await bench.publish("MAIN", variables={"n": {}})
    pipeline, caller = await get_pipeline(pool, "MAIN"), await get_caller(pool, bench.owner)
    request = BackfillRequest(variable="n", values=[1])
    await request_backfill(pool, bench.plans, settings, pipeline, caller, request)
    await Backfiller(Parts(1, settings, pool, None, bench.plans)).run_pass()
    assert await bench.executions() == []
