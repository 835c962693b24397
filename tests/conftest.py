import shutil
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

from headrace.store.database import open_pool
from tests.support import waiting
from tests.support.command import run_cli
from tests.support.databases import bare_postgres, bare_redis, create_database, execute
from tests.support.server import Server

settings.register_profile(
    "headrace",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("headrace")

_running = []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and {"server", "start_server"} & set(getattr(item, "fixturenames", ())):
        report.sections += [(f"logs of {server.home}", server.log_tails()) for server in _running]
    return report


def _servers(tmp_path_factory):
    started = []

    def start(env=None, home=None, **options):
        folder = tmp_path_factory.mktemp("server")
        server = Server(home or folder / "home", folder / "up.log", env, **options)
        started.append(server)
        _running.append(server)
        return server.start()

    yield start
    for server in reversed(started):
        _running.remove(server)
        server.stop()
        for bulky in ("postgres", "staging"):
            shutil.rmtree(server.home / bulky, ignore_errors=True)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all tests that leave it running. Its jobs may reach loopback."""
    for start in _servers(tmp_path_factory):
        yield start()


@pytest.fixture
def start_server(tmp_path_factory):
    """`start_server(env={...}, workers=2)` gives a server of the test's own, with its `.api`."""
    yield from _servers(tmp_path_factory)


@pytest.fixture(scope="session")
def api(server):
    return server.api


@pytest.fixture
def cli(server, tmp_path):
    """`cli("pipelines", "--json")` runs the command on the shared server, in `tmp_path`."""

    def run(*arguments, env=None, **options):
        env = {"HEADRACE_URL": server.url, "HEADRACE_TOKEN": server.token, **(env or {})}
        return run_cli(*arguments, env=env, cwd=tmp_path, **options)

    return run


@pytest.fixture
def code():
    """A code that no other test uses, with room for a suffix."""
    return f"T{uuid4().hex[:12].upper()}"


@pytest.fixture(scope="session")
def eventually():
    return waiting.eventually


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    """A Postgres that no service uses."""
    folder = tmp_path_factory.mktemp("postgres")
    with bare_postgres(folder) as url:
        yield url
    shutil.rmtree(folder)


@pytest.fixture
def redis_url(tmp_path_factory):
    """An empty Redis that no service uses."""
    with bare_redis(tmp_path_factory.mktemp("redis")) as url:
        yield url


@pytest.fixture(scope="session")
def template_database(postgres_url):
    from headrace_migrations.upgrade import upgrade

    upgrade(create_database(postgres_url, "migrated"))
    return "migrated"


@pytest.fixture
def database_url(postgres_url, template_database):
    """A migrated database of the test's own."""
    name = f"test_{uuid4().hex}"
    yield create_database(postgres_url, name, template_database)
    execute(postgres_url, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
async def pool(database_url):
    opened = await open_pool(database_url)
    yield opened
    opened.terminate()
