import asyncio
import shutil

import pytest

from headrace.batches import settle
from headrace.batches.snapshot import snapshot
from headrace.errors import Cancelled, Superseded
from headrace.store import mart as stored
from headrace.store.database import OUTAGES
from tests.batches.harness import column, key

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def stock(mart, content="id,n\na,1\nb,2\n"):
    await mart.define("STOCK", key("id"), column("n", "integer"))
    return await mart.load("STOCK", content)


@pytest.fixture
def paused(monkeypatch):
    """Holds each batch after its rows are written, until `go` is set."""
    reached, go = asyncio.Event(), asyncio.Event()
    lock = settle.lock_for_commit

    async def hold(*arguments):
        reached.set()
        await go.wait()
        await lock(*arguments)

    def start():
        monkeypatch.setattr(settle, "lock_for_commit", hold)
        return reached, go

    return start


@pytest.mark.parametrize("content", ["id,n\nc,3\n", "id,n\nc,x\n"])
async def test_asking_again_gives_the_stored_outcome(mart, content):
    await stock(mart)
    request = await mart.request(await mart.stage("STOCK", content, strategy="append"))
    outcomes = await asyncio.gather(mart.settle(request), mart.settle(request))

    assert outcomes[0] == outcomes[1] == await mart.settle(request)
    assert await mart.pool.fetchval("SELECT count(*) FROM batches") == 2


@pytest.mark.parametrize(
    ("change", "error"), [("status = 'CANCELLING'", Cancelled), ("attempt = 2", Superseded)]
)
async def test_a_cancel_or_a_takeover_during_the_write_leaves_nothing(mart, paused, change, error):
    await stock(mart)
    request = await mart.request(await mart.stage("STOCK", "id,n\na,5\n"))
    reached, go = paused()
    task = asyncio.create_task(mart.settle(request))
    await reached.wait()
    await mart.pool.execute(f"UPDATE executions SET {change} WHERE id = $1", request.execution_id)
    go.set()

    with pytest.raises(error):
        await task
    assert await mart.rows("STOCK") == [("a", 1), ("b", 2)]
    assert await mart.pool.fetchval("SELECT count(*) FROM batches") == 1


async def test_a_reader_sees_all_old_rows_and_a_cancelled_task_frees_the_table(mart, paused):
    await stock(mart)
    request = await mart.request(await mart.stage("STOCK", "id,n\nc,3\n", strategy="replace"))
    reached, go = paused()
    task = asyncio.create_task(mart.settle(request))
    await reached.wait()

    assert await mart.rows("STOCK") == [("a", 1), ("b", 2)]
    named = "SELECT count(*) FROM pg_stat_activity WHERE application_name = $1"
    assert await mart.pool.fetchval(named, f"headrace:{request.execution_id}:1") == 1
    task.cancel()
    await asyncio.wait([task])
    go.set()
    assert await mart.counts(await mart.settle(request)) == {"new": 1, "deleted": 2}


@pytest.mark.parametrize("step", ["dump", "retire", "add"])
async def test_a_task_cancelled_in_the_middle_of_a_statement_leaves_nothing(
    mart, monkeypatch, step
):
    await stock(mart)
    request = await mart.request(await mart.stage("STOCK", "id,n\na,5\nc,3\n"))
    statement = getattr(stored, step)

    async def interrupted(*arguments):
        asyncio.get_running_loop().call_soon(task.cancel)
        await statement(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(stored, step, interrupted)
        task = asyncio.create_task(mart.settle(request))
        await asyncio.wait([task])

    assert task.cancelled()
    assert await mart.rows("STOCK") == [("a", 1), ("b", 2)]
    assert await mart.counts(await mart.settle(request)) == {"new": 1, "updated": 1}


async def test_a_frozen_worker_loses_its_locks(mart, paused, monkeypatch):
    await stock(mart)
    monkeypatch.setattr(settle, "IDLE_SECONDS", 1)
    reached, go = paused()
    task = asyncio.create_task(mart.load("STOCK", "id,n\na,5\n"))
    await reached.wait()

    await mart.pool.execute("UPDATE mart.stock SET n = n + 10")
    go.set()
    await asyncio.wait([task])
    assert isinstance(task.exception(), OUTAGES)
    assert await mart.rows("STOCK") == [("a", 11), ("b", 12)]


@pytest.mark.usefixtures("whole_table")
async def test_the_copy_of_a_table_is_only_a_cache(mart, tmp_path):
    await stock(mart)
    for statement in (
        "UPDATE mart.stock SET n = 9",
        "ALTER TABLE mart.stock ALTER n TYPE bigint USING 7",
    ):
        await mart.pool.execute(statement)
        assert await mart.counts(await mart.load("STOCK", "id,n\na,1\n")) == {"updated": 1}
    assert len(list((tmp_path / "staging/tables/STOCK").iterdir())) == 1

    shutil.rmtree(tmp_path / "staging/tables")
    assert await mart.counts(await mart.load("STOCK", "id,n\na,1\nb,7\n")) == {"unchanged": 2}


async def test_a_refusal_by_postgres_is_a_failed_batch(mart):
    await stock(mart)
    await mart.pool.execute("ALTER TABLE mart.stock ADD CONSTRAINT small CHECK (n < 5)")

    assert "small" in (await mart.load("STOCK", "id,n\na,2\nb,6\n")).error
    assert await mart.rows("STOCK") == [("a", 1), ("b", 2)]


async def test_a_preview_changes_nothing_and_later_commits_as_previewed(mart):
    await stock(mart)
    request = await mart.request(await mart.stage("STOCK", "id,n\na,5\n"))
    preview = await mart.settle(request, commit=False)
    assert (preview.status, await mart.counts(preview)) == ("PREVIEWED", {"updated": 1})
    assert await mart.rows("STOCK") == [("a", 1), ("b", 2)]

    await mart.load("STOCK", "id,n\nb,3\n")
    await mart.define("STOCK", key("id"), column("note"), column("n", "integer"))
    outcome = await mart.settle(request)
    assert (outcome.id, outcome.status) == (preview.id, "COMMITTED")
    assert await mart.rows("STOCK") == [("a", None, 5), ("b", None, 3)]


async def test_a_preview_whose_changes_moved_must_be_approved_again(mart):
    await stock(mart)
    request = await mart.request(await mart.stage("STOCK", "id,n\na,5\n"))
    first = await mart.settle(request, commit=False)
    await mart.load("STOCK", "id,n\na,4\n")

    second = await mart.settle(request)
    assert (second.status, second.moved) == ("PREVIEWED", True)
    assert await mart.settle(request) == await mart.settle(request, approved=first.digest) == second
    assert await mart.rows("STOCK") == [("a", 4), ("b", 2)]
    assert (await mart.settle(request, approved=second.digest)).status == "COMMITTED"


async def test_a_rollback_can_be_previewed_and_itself_rolled_back(mart):
    await stock(mart)
    change = await mart.load("STOCK", "id,n\na,5\nc,3\n", strategy="replace", origin="NO")
    request = await mart.request(rollback_of=change.id, origin="NO")
    preview = await mart.settle(request, commit=False)
    assert await mart.counts(preview) == {"new": 1, "updated": 1, "deleted": 1}
    assert await mart.rows("STOCK") == [("a", 5), ("c", 3)]

    undone = await mart.settle(request)
    assert await mart.rows("STOCK") == [("a", 1), ("b", 2)]
    marks = await mart.pool.fetch("SELECT DISTINCT _batch_id, _origin FROM mart.stock")
    assert list(map(tuple, marks)) == [(undone.id, "MAIN")]
    assert f"already rolled back, by batch {undone.id}" in (await mart.rollback(change)).error
    await mart.rollback(undone)
    assert await mart.rows("STOCK") == [("a", 5), ("c", 3)]


async def test_a_rollback_names_the_later_batches_that_changed_its_rows(mart):
    await stock(mart)
    change = await mart.load("STOCK", "id,n\na,5\n")
    apart = await mart.load("STOCK", "id,n\nb,6\n")
    clash = await mart.commit(await mart.clearing("STOCK", scope={"id": "a"}))

    refused = await mart.rollback(change)
    assert str(clash.id) in refused.error
    assert str(apart.id) not in refused.error
    assert "nothing to roll back" in (await mart.rollback(refused)).error
    await mart.rollback(clash)
    await mart.rollback(change)
    assert await mart.rows("STOCK") == [("a", 1), ("b", 6)]


async def test_a_snapshot_loads_into_another_table_unchanged(mart):
    columns = [key("id"), column("amount", "decimal"), column("at", "timestamp")]
    for code in ("ONE", "TWO"):
        await mart.define(code, *columns)
    await mart.load("ONE", "id,amount,at\nb,1.125,2026-03-04 10:00:00.5\na,0.5,\n")
    await mart.commit(await mart.clearing("ONE", scope={"id": "a"}))

    await mart.load("TWO", await snapshot("one", mart.pool, mart.sandbox, mart.workspace))
    assert await mart.rows("TWO") == await mart.rows("ONE") != []
