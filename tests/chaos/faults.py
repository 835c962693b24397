"""What is done to the cluster. Each fault leaves every process running again."""

import time
from contextlib import contextmanager
from signal import SIGCONT, SIGINT, SIGKILL, SIGQUIT, SIGSTOP

import redis

from tests.chaos.cluster import LEASE_SECONDS, WORKERS

_RESCUE_SECONDS = 30
_BETWEEN_EFFECTS = """
    ARRAY(SELECT name FROM jobs WHERE execution_id = e.id ORDER BY name) = '{first,retried}'
    AND e.status = 'RUNNING'
"""


def _holds(cluster, worker, condition):
    return cluster.query(
        "SELECT FROM executions e JOIN services s ON s.id = e.worker_id "
        f"WHERE s.pid = {cluster.processes[worker].pid} AND {condition}"
    )


def _freeze_holder(cluster, condition):
    """Stops a worker that holds such an execution, if one does, and gives its name."""
    for worker in WORKERS:
        if _holds(cluster, worker, condition):
            cluster.signal(worker, SIGSTOP)
            if _holds(cluster, worker, condition):
                return worker
            cluster.signal(worker, SIGCONT)
    return None


def _freeze_between_effects(cluster, client):
    def frozen():
        if not (worker := _freeze_holder(cluster, _BETWEEN_EFFECTS)):
            waiting = "SELECT FROM executions WHERE queued AND waiting_for IS NULL LIMIT 1"
            if not cluster.query(waiting):
                client.start_extra("EFFECTS")
        return worker

    return cluster.wait_for(frozen)


def _freeze_at_lock(cluster, client, lock, pipeline):
    """A transaction is too short to hit by chance, so a lock holds it up until its worker stops."""
    with cluster.locking(lock) as blocked_worker:
        client.start_extra(pipeline)
        worker = cluster.wait_for(blocked_worker)
        cluster.signal(worker, SIGSTOP)
    return worker


def _freeze_in_mid_commit(cluster, client):
    """With one of the batch's two tables written."""
    return _freeze_at_lock(cluster, client, "LOCK mart.right_half IN SHARE MODE", "LOAD")


@contextmanager
def _rescued(cluster, worker, random):
    """Enters once a frozen worker's executions have been taken from it, and thaws it after."""
    pid = cluster.processes[worker].pid
    (service,) = cluster.query(f"SELECT id FROM services WHERE pid = {pid}")
    held = f"SELECT FROM executions WHERE worker_id = {service['id']}"
    cluster.wait_for(lambda: not cluster.query(held), _RESCUE_SECONDS)
    yield
    time.sleep(random.uniform(0.2, 1))
    cluster.signal(worker, SIGCONT)


def kill_the_api(cluster, client, random):
    cluster.restart("api", SIGKILL, random.uniform(0, 0.5))


def kill_the_leader(cluster, client, random):
    cluster.restart(cluster.wait_for(cluster.leader), SIGKILL, random.uniform(0, 1))


def kill_a_worker_between_effects(cluster, client, random):
    cluster.restart(_freeze_between_effects(cluster, client), SIGKILL, random.uniform(0, 1))


def kill_a_worker_in_mid_commit(cluster, client, random):
    cluster.restart(_freeze_in_mid_commit(cluster, client), SIGKILL, random.uniform(0, 1))


def freeze_a_worker_between_effects(cluster, client, random):
    with _rescued(cluster, _freeze_between_effects(cluster, client), random):
        pass


def freeze_a_worker_in_mid_commit(cluster, client, random):
    with _rescued(cluster, _freeze_in_mid_commit(cluster, client), random):
        pass


def freeze_a_worker_that_starts_a_child(cluster, client, random):
    lock = "SELECT FROM pipelines WHERE code = 'INNER_FLOW' FOR UPDATE"
    with _rescued(cluster, _freeze_at_lock(cluster, client, lock, "FLOW"), random):
        pass


def freeze_a_worker_under_a_long_script(cluster, client, random):
    """Until a conflicting execution has run. Only the worker stops, not its script."""
    key = client.start_extra("WRITER", beats=300)
    cluster.wait_for(lambda: client.has_marked(key) or client.has_ended(key))
    if worker := _freeze_holder(cluster, f"e.id = '{client.accepted[key]}'"):
        with _rescued(cluster, worker, random):
            next_one = client.start_extra("READER")
            cluster.wait_for(lambda: client.has_ended(next_one))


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


ONE_OF_EACH_KIND = (
    *(kill_the_api, kill_the_leader, kill_a_worker_in_mid_commit, freeze_a_worker_between_effects),
    *(restart_postgres, restart_redis, empty_redis),
)
FAULTS = (
    *(*ONE_OF_EACH_KIND, kill_a_worker_between_effects, freeze_a_worker_in_mid_commit),
    *(freeze_a_worker_that_starts_a_child, freeze_a_worker_under_a_long_script, freeze_the_leader),
)
