"""Writes workers' reports to Postgres, many at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from uuid import UUID

from headrace.executions import approval, notices
from headrace.executions.cancel import cancel_children_of
from headrace.executions.finish import finish
from headrace.model.reports import Pause, Report, now
from headrace.model.states import Status
from headrace.store import signals, transitions
from headrace.store.database import Connection
from headrace.store.jobs import save_records
from headrace.store.news import News
from headrace.store.transitions import Hold


def next_in_line(reports: Iterable[Report], holds: Mapping[UUID, Hold]) -> Iterator[Report]:
    """The reports to record. Passed over are repeats, those after a gap, which their worker will
    send again, and those of an attempt that no longer has its execution."""
    expected = {
        (hold.id, hold.attempt): hold.reported + 1 for hold in holds.values() if hold.worker_id
    }
    for report in reports:
        attempt = (report.execution_id, report.attempt)
        if expected.get(attempt) == report.number:
            expected[attempt] += 1
            if report.ending or report.pause:
                del expected[attempt]
            yield report


async def _set_aside(connection: Connection, hold: Hold, pause: Pause, news: News) -> None:
    unseen_cancel = (hold.status == Status.CANCELLING, hold.cancel_cleanup) != pause.knew_of
    if pause.ask and not unseen_cancel:
        await approval.ask(connection, hold.id, pause.ask, news)
        return
    due = pause.until is not None and pause.until <= now()
    await transitions.set_aside(
        connection, hold.id, pause.until, pause.children, wake=unseen_cancel or due
    )
    news.signal(signals.SCHEDULER, [signals.ADMIT, *([signals.ALARMS] if pause.until else [])])


async def record(connection: Connection, reports: Sequence[Report]) -> None:
    holds = await transitions.lock_holds(connection, {report.execution_id for report in reports})
    reports = list(next_in_line(reports, holds))
    await save_records(
        connection,
        {(r.execution_id, name, item): text for r in reports for name, item, text in r.jobs},
    )
    news = News()
    for report in reports:
        news.add(report.execution_id, *report.entries)
        if report.awaited and (worker_id := holds[report.execution_id].worker_id):
            receipt = f"{report.execution_id}:{report.attempt}:{report.number}"
            news.signal(signals.worker_channel(worker_id), [receipt])
    begun = [r.execution_id for r in reports if r.number == 1]
    await notices.note_starts(connection, [each for each in begun if holds[each].notifies])

    latest = {report.execution_id: report for report in reports}
    await transitions.set_reported(
        connection, {id_: report.number for id_, report in latest.items() if not report.ending}
    )
    for id_, report in latest.items():
        if report.pause:
            await _set_aside(connection, holds[id_], report.pause, news)
    endings = {id_: report.ending for id_, report in latest.items() if report.ending}
    await finish(connection, endings, news)
    await news.tell(connection)
    failed = [id_ for id_, ending in endings.items() if ending.status is Status.FAILED]
    await cancel_children_of(connection, failed)
