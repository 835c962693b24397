"""Who loads a table by running a pipeline, with no right to the table itself."""

from headrace.access.caller import Caller, folded
from headrace.access.pipelines import visible_origins
from headrace.executions.plans import Plans
from headrace.planning.touches import touched_by
from headrace.store.database import Db
from headrace.store.pipelines import find_pipelines
from headrace.store.visibility import runnable_mentioning


async def runs_a_load_of(db: Db, plans: Plans, caller: Caller, table: str) -> bool:
    """Whether an origin that they may run has a job that spells out this table and loads it."""
    candidates = await find_pipelines(db, await runnable_mentioning(db, caller, table))
    for pipeline in candidates.values():
        assert pipeline.version_id
        origins = [origin.code for origin in visible_origins(caller, pipeline)]
        loads = (await plans.get(db, pipeline.version_id)).loads
        theirs = [job for job in loads if any(map(job.is_for, origins))]
        if folded(table) in touched_by(theirs).loads_tables:
            return True
    return False
