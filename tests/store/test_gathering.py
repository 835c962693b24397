import asyncio

import asyncpg

from headrace.store.gathering import fetch_gathered

ADD = "INSERT INTO globals VALUES ($1, '1') RETURNING name AS key, txid_current() AS trip"


async def test_callers_share_a_trip_and_each_gets_its_own_row(pool):
    rows = await asyncio.gather(*(fetch_gathered(pool, ADD, name, name) for name in "abc"))
    assert [row["key"] for (row,) in rows] == list("abc")
    assert len({row["trip"] for (row,) in rows}) == 1


async def test_one_callers_fault_or_leaving_harms_no_other(pool):
    calls = [asyncio.ensure_future(fetch_gathered(pool, ADD, n, n)) for n in ("a", "\0", "b", "c")]
    await asyncio.sleep(0)
    calls[2].cancel()
    first, bad, _, last = await asyncio.gather(*calls, return_exceptions=True)
    assert (first[0]["key"], last[0]["key"]) == ("a", "c")
    assert isinstance(bad, asyncpg.DataError)


async def test_no_caller_gets_a_row_that_was_read_before_it_asked(pool):
    slow = "SELECT $1::text AS key, (SELECT count(*) FROM globals), pg_advisory_xact_lock(7)"
    async with pool.acquire() as other, other.transaction():
        await other.execute("SELECT pg_advisory_xact_lock(7)")
        early = asyncio.ensure_future(fetch_gathered(pool, slow, "k", "k"))
        while not await other.fetchval("SELECT true FROM pg_locks WHERE objid = 7 AND NOT granted"):
            await asyncio.sleep(0.01)
        await pool.execute(ADD, "a")
        late = asyncio.ensure_future(fetch_gathered(pool, slow, "k", "k"))
        await asyncio.sleep(0)
    assert [(await each)[0]["count"] for each in (early, late)] == [0, 1]
