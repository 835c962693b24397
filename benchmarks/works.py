"""The works that Headrace and a peer both do, named once so that their figures meet."""

from dataclasses import dataclass

from benchmarks.frame import MILLION, scaled


@dataclass(frozen=True, slots=True)
class NoOps:
    work: str
    jobs: int
    runs: int
    warm_up: int
    parallel: bool = False


AT_A_TIME = 25
CLIENTS = 32

ONE = NoOps("One no-op job", 1, runs=300, warm_up=30)
CHAIN = NoOps("A chain of 40", 40, runs=100, warm_up=5)
WIDE = NoOps(f"100 in parallel, {AT_A_TIME} at a time", 100, runs=60, warm_up=5, parallel=True)
BUSY = f"Three-job executions, {CLIENTS} clients"
BUSY_JOBS = 3
SCRIPTS = NoOps("A chain of 40 python scripts", 40, runs=5, warm_up=1)

FIRST_MERGE = f"First merge of {scaled(MILLION):,} rows, ten columns"
SECOND_MERGE = "The same again, 1% changed and 1% new"
MERGE_ROUNDS = 3

START_NEW = "Start to ready, the first time"
START_AGAIN = "Start to ready, on existing data"
RESTARTS = 3
IDLE_MEMORY = "Idle memory, resident"
IDLE_SHARE = "Idle memory, shared pages counted once"
IDLE_CPU = "Idle CPU"
