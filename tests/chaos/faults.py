"""What is done to the cluster. Each fault leaves every process running again."""

import time
from signal import SIGCONT, SIGINT, SIGKILL, SIGQUIT, SIGSTOP
from uuid import uuid4

import redis

from tests.chaos.cluster import LEASE_SECONDS, WORKERS
from tests.chaos.workload import Request

_RESCUE_SECONDS = 30
_HELD = """
    SELECT FROM executions e JOIN services s ON s.id = e.worker_id WHERE s.pid = {pid}
"""
_BETWEEN_EFFECTS = """
    AND ARRAY(SELECT name FROM jobs WHERE execution_id = e.id ORDER BY name) = '{first,retried}'
    AND e.status = 'RUNNING'
"""


def _freeze_in_mid_run(cluster, client, random):
    """Stops a worker while it has a script running and another to come. Gives its name."""
    names = random.sample(WORKERS, len(WORKERS))

    def in_mid_run(name):
        return cluster.query(_HELD.format(pid=cluster.processes[name].pid) + _BETWEEN_EFFECTS)

    def frozen():
        for name in filter(in_mid_run, names):
            cluster.signal(name, SIGSTOP)
            if in_mid_run(name):
                return name
            cluster.signal(name, SIGCONT)
        if not cluster.query("SELECT FROM executions WHERE queued AND waiting_for IS NULL LIMIT 1"):
            client.start(Request("EFFECTS", {"key": f"extra-{uuid4().hex[:8]}"}))
        return None

    return cluster.wait_for(frozen)


def kill_the_api(cluster, client, random):
    cluster.restart("api", SIGKILL, random.uniform(0, 0.5))


def kill_the_leader(cluster, client, random):
    cluster.restart(cluster.wait_for(cluster.leader), SIGKILL, random.uniform(0, 1))


def kill_a_worker(cluster, client, random):
    cluster.restart(_freeze_in_mid_run(cluster, client, random), SIGKILL, random.uniform(0, 1))


def freeze_a_worker(cluster, client, random):
    """Until its executions have been taken from it, and a little longer."""
    name = _freeze_in_mid_run(cluster, client, random)
    (service,) = cluster.query(f"SELECT id FROM services WHERE pid = {cluster.processes[name].pid}")
    held = f"SELECT FROM executions WHERE worker_id = {service['id']}"
    cluster.wait_for(lambda: not cluster.query(held), _RESCUE_SECONDS)
    time.sleep(random.uniform(0, 1))
    cluster.signal(name, SIGCONT)


def freeze_the_leader(cluster, client, random):
    """Until the other has taken over."""
    name = cluster.wait_for(cluster.leader)
    cluster.signal(name, SIGSTOP)
    cluster.wait_for(lambda: cluster.leader() not in (None, name), _RESCUE_SECONDS)
    time.sleep(random.uniform(0, 1))
    cluster.signal(name, SIGCONT)


def restart_postgres(cluster, client, random):
    """Cleanly or as in a crash, and for less than a lease or for more."""
    how, seconds = random.choice([SIGINT, SIGQUIT]), random.choice([0, LEASE_SECONDS + 0.5])
    cluster.restart("postgres", how, seconds)
    cluster.wait_for(cluster.postgres.ready)


def restart_redis(cluster, client, random):
    cluster.restart("redis", SIGKILL, random.uniform(0, 2))
    cluster.wait_for(cluster.redis.ready)


def empty_redis(cluster, client, random):
    """Many times, since little is in it at any one moment."""
    with redis.Redis.from_url(cluster.redis.url) as connection:
        for _ in range(100):
            connection.flushall()
            time.sleep(random.uniform(0, 0.02))


FAULTS = (
    *(kill_the_api, kill_the_leader, kill_a_worker, freeze_a_worker, freeze_the_leader),
    *(restart_postgres, restart_redis, empty_redis),
)
