"""What a definition spells out, and so is checked against whoever publishes or tests it."""

from collections.abc import Collection

from headrace.access.rules import Touched
from headrace.jobs.declaration import TableCodes
from headrace.planning.plan import PlannedJob


def _codes(named: TableCodes | None, planned: PlannedJob) -> list[str]:
    return [code.upper() for code in named(planned.job.params)] if named else []


def touched_by(jobs: Collection[PlannedJob]) -> Touched:
    """The codes of tables and connections are in upper case."""
    return Touched(
        reads_tables={code for job in jobs for code in _codes(job.type.reads_tables, job)},
        loads_tables={code for job in jobs for code in _codes(job.type.loads_tables, job)},
        connections={code for job in jobs for code in job.connections},
        secrets={name for job in jobs for name in job.secrets},
        admin_job_types={job.type.name for job in jobs if job.type.admin_only},
    )
