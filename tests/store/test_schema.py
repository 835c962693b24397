import asyncpg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from headrace.store.schema import whole_schema
from headrace_migrations.running import in_transaction
from headrace_migrations.upgrade import upgrade


def test_the_migrated_schema_is_the_declared_one(database_url):
    upgrade(database_url)

    def differences(connection):
        return compare_metadata(MigrationContext.configure(connection), whole_schema())

    assert in_transaction(database_url, differences) == []


async def test_a_second_leader_is_an_impossible_row(pool):
    add = "INSERT INTO services VALUES ($1, 'scheduler', 'host', 1, '', 0, true, now(), now())"
    await pool.execute(add, 1)
    with pytest.raises(asyncpg.UniqueViolationError):
        await pool.execute(add, 2)
