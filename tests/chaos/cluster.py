"""An API, two schedulers and two workers on a private Postgres and Redis. Nothing here restarts by
itself: that is up to the faults."""

import asyncio
import os
import time
from contextlib import ExitStack, contextmanager, suppress

import asyncpg
import httpx
import psutil

from headrace_cli.home import Home
from headrace_cli.launch.keys import home_keys
from headrace_cli.launch.ports import LOOPBACK, reserve
from headrace_cli.launch.postgres import PrivatePostgres
from headrace_cli.launch.process import Process, Program, python_command
from headrace_cli.launch.redis import PrivateRedis
from tests.chaos import unfenced
from tests.support.api import Api, body_of
from tests.support.command import environment
from tests.support.databases import execute
from tests.support.waiting import eventually

LEASE_SECONDS = 3
SCHEDULERS = ("scheduler-1", "scheduler-2")
WORKERS = ("worker-1", "worker-2")
_OPEN_TRANSACTIONS = """
    SELECT format('%s, %s, blocked by %s: %s', pid, state, pg_blocking_pids(pid), left(query, 200))
    FROM pg_stat_activity WHERE xact_start < now() - interval '5 s'
"""


class Cluster:
    def __init__(self, folder, held):
        self.home = Home(folder)
        self.home.claim()
        self.postgres, self.redis = PrivatePostgres(self.home, held), PrivateRedis(self.home, held)
        self.processes = {}
        self.api = None
        self._held = held

    def _start(self, program):
        process = self.processes[program.name] = Process(program, self.home)
        process.start()
        self._held.callback(_stop, process)
        return process

    def start(self, fenced):
        port = reserve(self._held)
        env = environment(
            {
                "HEADRACE_HOME": self.home.path,
                "HEADRACE_DATABASE_URL": self.postgres.url,
                "HEADRACE_REDIS_URL": self.redis.url,
                "HEADRACE_STAGING": self.home.path / "staging",
                "HEADRACE_SECRET_KEYS": ",".join(home_keys(self.home)),
                "HEADRACE_PORT": port,
                "HEADRACE_LEASE_SECONDS": LEASE_SECONDS,
                "HEADRACE_DRAIN_SECONDS": 0,
                "HEADRACE_WORKER_SLOTS": 8,
            }
        )
        for store in (self.postgres, self.redis):
            self._start(store.prepare())
            self.wait_for(store.ready)
        migration = python_command("headrace_cli.launch.gate", "headrace_cli.launch.migration")
        migrating = self._start(Program("migrate", migration, env))
        self.wait_for(lambda: migrating.status == 0)
        del self.processes["migrate"]
        for name in ("api", *SCHEDULERS, *WORKERS):
            command = python_command(f"headrace_{name.partition('-')[0]}")
            if not fenced and name != "api":
                command = [*command[:2], unfenced.__file__, command[-1]]
            self._start(Program(name, command, env))
        self.api = Api(f"http://{LOOPBACK}:{port}", self.home.token_file.read_text())
        self._held.callback(self.api.close)
        self.wait_for(self.whole)

    def wait_for(self, condition, timeout=120):
        """Fails at once if a process ends that nobody killed."""

        def check():
            for name, process in self.processes.items():
                assert not process.status, f"{name} ended by itself: {process.last_words()}"
            return condition()

        try:
            return eventually(check, timeout, interval=0.05)
        except AssertionError as error:
            with suppress(OSError, asyncpg.PostgresError):
                for row in self.query(_OPEN_TRANSACTIONS):
                    error.add_note(f"Open in Postgres: {' '.join(row[0].split())}")
            raise

    def _alive(self):
        with suppress(httpx.TransportError):
            if (answer := self.api.get("/status")).status_code != 503:
                status = body_of(answer)
                return {each["pid"]: each for each in status["schedulers"] + status["workers"]}
        return {}

    def whole(self):
        alive = self._alive()
        return all(self.processes[name].pid in alive for name in SCHEDULERS + WORKERS)

    def leader(self):
        alive = self._alive()
        leading = (n for n in SCHEDULERS if alive.get(self.processes[n].pid, {}).get("leader"))
        return next(leading, None)

    def query(self, statement):
        return execute(self.postgres.url, statement)

    @contextmanager
    def locking(self, statement):
        """Holds a lock. Gives a function that names a worker which waits for it, if one does."""
        with asyncio.Runner() as runner:
            connection = runner.run(asyncpg.connect(self.postgres.url))
            runner.run(connection.execute(f"BEGIN; {statement}"))
            try:
                yield lambda: self._worker_blocked_by(connection.get_server_pid())
            finally:
                runner.run(connection.close())

    def _worker_blocked_by(self, backend):
        blocked = f"SELECT * FROM pg_stat_activity WHERE {backend} = ANY (pg_blocking_pids(pid))"
        ports = {row["client_port"] for row in self.query(blocked)}
        for name in WORKERS if ports else ():
            sockets = psutil.Process(self.processes[name].pid).net_connections("tcp")
            if ports & {each.laddr.port for each in sockets}:
                return name
        return None

    def signal(self, name, number):
        os.kill(self.processes[name].pid, number)

    def restart(self, name, number, down_seconds):
        process = self.processes[name]
        self.signal(name, number)
        eventually(lambda: process.status is not None)
        time.sleep(down_seconds)
        process.start()


def _stop(process):
    process.ask_to_stop()
    with suppress(AssertionError):
        eventually(lambda: process.status is not None, timeout=15)
    process.end()


@contextmanager
def running_cluster(folder, fenced):
    with ExitStack() as held:
        cluster = Cluster(folder, held)
        cluster.start(fenced)
        yield cluster
