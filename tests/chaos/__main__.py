import argparse
import secrets
import shutil
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from tests.chaos import __doc__ as purpose
from tests.chaos.checks import CHECKS
from tests.chaos.run import run

_SHOWN = 10


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=purpose)
    parser.add_argument(
        "--seed",
        type=int,
        default=secrets.randbelow(10**6),
        help="fixes the requests and the order of the faults, though not their exact timing",
    )
    parser.add_argument("--executions", type=int, default=2000, help="how many to request")
    parser.add_argument(
        "--without-fencing", action="store_true", help="take the fences out: the run should fail"
    )
    options = parser.parse_args()
    say = partial(print, flush=True)
    folder, began = Path(tempfile.mkdtemp(prefix="headrace-chaos-")), time.monotonic()
    say(f"Seed {options.seed}, {options.executions:,} requests, files and logs in {folder}")
    evidence = run(folder, options.seed, options.executions, not options.without_fencing, say)

    statuses = Counter(each.status for each in evidence.executions)
    say(f"{len(evidence.executions):,} executions: {dict(statuses)}")
    say(
        f"{sum(each.crashes > 0 for each in evidence.executions):,} rescued, "
        f"{len(evidence.marks):,} marks of scripts, {len(evidence.loaded):,} loads into tables, "
        f"{len(evidence.expected_ticks):,} ticks"
    )
    failed = False
    for check in CHECKS:
        objections = list(check(evidence))
        failed |= bool(objections)
        verdict = f"NO ({len(objections):,})" if objections else "yes"
        say(f"{check.__name__.replace('_', ' ')}: {verdict}")
        for objection in objections[:_SHOWN]:
            say(f"    {objection}")
    took = f"in {time.monotonic() - began:.0f} s with the seed {options.seed}"
    if failed:
        sys.exit(f"FAILED {took}; see {folder}")
    say(f"Passed {took}")
    shutil.rmtree(folder)


main()
