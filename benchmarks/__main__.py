"""`python -m benchmarks [NAME...]` runs the benchmarks with these names, or all of them."""

import argparse
import importlib
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator

import benchmarks
from benchmarks.frame import SCALE, Figure

_NAMES = """`compare` is the whole comparison with the peers, and `dbos`, `prefect`, `dlt` and
`startup` are its parts. A module of this package times Headrace alone."""


def _modules() -> dict[str, Callable[[], Iterator[Figure]]]:
    names = [each.name for each in pkgutil.iter_modules(benchmarks.__path__) if each.name[0] != "_"]
    modules = {name: importlib.import_module(f"benchmarks.{name}") for name in names}
    return {name: each.measure for name, each in modules.items() if hasattr(each, "measure")}


def _print(figure: Figure, who: str = "") -> None:
    work = f"{who}: {figure.work}" if who else figure.work
    print(f"  {work:<70} {figure.value:>10,.1f} {figure.unit:<11} {figure.note}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=_NAMES)
    parser.add_argument("--scale", type=float, default=1, help="Multiplies sizes: 0.01 is a trial.")
    parser.add_argument("--targets", action="store_true", help="Skip peers' ways with no target.")
    parser.add_argument("--verbose", action="store_true", help="Show the spread of each side.")
    options = parser.parse_args()
    # Before the benchmarks are imported, since they size themselves by it.
    os.environ[SCALE] = str(options.scale)
    from benchmarks.comparison import PARTS
    from benchmarks.report import report

    modules = _modules()
    known = ["compare", *PARTS, *modules]
    names = options.names or ["compare", *modules]
    if unknown := set(names) - set(known):
        sys.exit(f"There is no benchmark {', '.join(unknown)}; choose from {', '.join(known)}.")
    if options.scale != 1:
        print(f"At {options.scale:g} times the usual scale.")
    rows = []
    for name in (each for each in PARTS if {each, "compare"} & set(names)):
        print(f"Comparing: {name}", file=sys.stderr)
        for row in PARTS[name](not options.targets):
            rows.append(row)
            if options.verbose and row.theirs:
                _print(row.ours, "Headrace")
                _print(row.theirs, row.peer)
    if rows:
        print(report(rows))
    for name in (each for each in names if each in modules):
        print(name)
        for figure in modules[name]():
            _print(figure)


main()
