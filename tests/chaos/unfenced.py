"""Runs a service with its fences taken out, to show that the checks notice.

An attempt that has been replaced then goes on as if its execution were still its own.
"""

import asyncio
import runpy
import sys
from unittest.mock import patch


async def _any_attempt(connection, execution_id, attempt):
    from headrace.model.states import Status

    query = "SELECT status FROM executions WHERE id = $1"
    status = Status(await connection.fetchval(query, execution_id))
    return Status.RUNNING if status.final else status


def _any_report(next_in_line):
    def lenient(reports, holds):
        for report in reports:
            if report.attempt != holds[report.execution_id].attempt:
                report.awaited, report.pause = False, None
                yield report
        yield from next_in_line(reports, holds)

    return lenient


def _never_stopped(run):
    async def shielded(*arguments):
        await asyncio.shield(run(*arguments))

    return shielded


def _without_waiting_long(confirm):
    async def impatient(journal):
        await asyncio.wait([asyncio.ensure_future(confirm(journal))], timeout=0.5)

    return impatient


def main():
    from headrace.executions import record
    from headrace.sandbox.pool import Sandbox
    from headrace.store import executions
    from headrace_worker.holdings import Holdings
    from headrace_worker.journal import Journal

    # `patch.object` fails if a fence has been renamed, where an assignment would leave it in.
    with (
        patch.object(executions, "lock_attempt", _any_attempt),
        patch.object(record, "next_in_line", _any_report(record.next_in_line)),
        patch.object(Holdings, "_run", _never_stopped(Holdings._run)),
        patch.object(Sandbox, "expire_scripts_at", lambda sandbox, deadline: None),
        patch.object(Journal, "confirm", _without_waiting_long(Journal.confirm)),
    ):
        runpy.run_module(sys.argv[1], run_name="__main__")


if __name__ == "__main__":
    main()
