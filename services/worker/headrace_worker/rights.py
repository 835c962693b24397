"""Checks what only a run can name: child pipelines, and names that come from an expression."""

from headrace.access.caller import Caller, Permission
from headrace.access.pipelines import may_run, require_run
from headrace.access.rules import holds, lacking
from headrace.definition.pipeline import choose_origin
from headrace.errors import JobFailed
from headrace.planning.plan import PlannedJob
from headrace.planning.touches import touched_by
from headrace.store import users
from headrace.store.database import Db, patiently
from headrace.store.executions import Execution
from headrace.store.pipelines import Pipeline, pipeline_by_id
from headrace_worker.attempt import Attempt


async def require_use(
    attempt: Attempt, planned: PlannedJob, permission: Permission, code: str
) -> None:
    """A name that the job spells out was checked when it was published."""
    touched = touched_by([planned])
    spelled_out = {
        Permission.TABLE_READ: touched.reads_tables,
        Permission.TABLE_LOAD: touched.loads_tables,
        Permission.CONNECTION_USE: touched.connections,
    }
    if code.upper() in spelled_out[permission]:
        return
    pool, execution = attempt.parts.pool, attempt.execution

    async def check() -> None:
        pipeline = await pipeline_by_id(pool, execution.pipeline_id)
        publisher = await users.publisher_of(pool, execution.version_id)
        for user in (publisher, await users.get_caller(pool, execution.executed_by)):
            if not holds(user, permission, code, pipeline):
                raise JobFailed(
                    "A name from an expression needs the rights of both the publisher and the "
                    f"submitter, and {lacking(user, permission, code)}"
                )

    await patiently(check)


async def child_caller(db: Db, parent: Execution, child: Pipeline, origin: str | None) -> Caller:
    """Whom the child acts as, if both they and the parent's publisher may run it."""
    pipeline = await pipeline_by_id(db, parent.pipeline_id)
    publisher = await users.publisher_of(db, parent.version_id)
    # No admin has vouched for another's tested draft, or for their earlier version.
    vouched = publisher.is_admin or parent.version_id == pipeline.version_id
    if vouched and pipeline.settings.run_as:
        caller = await users.caller_named(db, pipeline.settings.run_as)
    else:
        caller = await users.get_caller(db, parent.executed_by)
    code = choose_origin(require_run(caller, child, origin), origin).code
    if not may_run(publisher, child, code):
        refusal = lacking(publisher, Permission.LOAD_ORIGIN, f"{child.code}/{code}")
        raise JobFailed(f"A child needs the rights of its parent's publisher too, and {refusal}")
    return caller
