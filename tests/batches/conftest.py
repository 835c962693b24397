import pytest
import pytest_asyncio

from headrace.sandbox.pool import Sandbox
from headrace.settings import Settings
from headrace.store.database import open_pool
from tests.batches.harness import Mart


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def warm_sandbox():
    sandbox = Sandbox(Settings())
    yield sandbox
    await sandbox.close()


@pytest_asyncio.fixture(loop_scope="module")
async def mart(database_url, warm_sandbox, tmp_path):
    """Needs `pytestmark = pytest.mark.asyncio(loop_scope="module")`, to share one sandbox."""
    pool = await open_pool(database_url)
    yield await Mart(pool, warm_sandbox, tmp_path / "staging").prepare()
    pool.terminate()


@pytest.fixture
def whole_table(monkeypatch):
    """Makes every load compare with the table's copy, as a large one does."""
    monkeypatch.setattr("headrace.batches.drafts._MANY_KEYS", -1)
