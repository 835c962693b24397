"""The flow that Prefect serves. Each run imports this file, so it holds nothing else."""

from prefect import flow, task
from prefect.cache_policies import NO_CACHE


@task(cache_policy=NO_CACHE, persist_result=False)
def no_op(n: int) -> int:
    return n


@flow(persist_result=False)
def chain(jobs: int) -> int:
    return sum(no_op(n) for n in range(jobs))
