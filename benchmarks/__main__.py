"""`python -m benchmarks [NAME...]` runs the benchmarks with these names, or all of them."""

import importlib
import pkgutil
import sys

import benchmarks

names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
modules = {name: importlib.import_module(f"benchmarks.{name}") for name in names if name[0] != "_"}
known = {name: module.measure for name, module in modules.items() if hasattr(module, "measure")}
if unknown := set(sys.argv[1:]) - known.keys():
    sys.exit(f"There is no benchmark {', '.join(unknown)}; choose from {', '.join(known)}.")
for name in sys.argv[1:] or known:
    print(name)
    for figure in known[name]():
        print(
            f"  {figure.work:<58} {figure.value:>10,.1f} {figure.unit:<9} {figure.note}", flush=True
        )
