"""Imports a module, and calls its `main` once standard input closes.

Imports are most of a start, and this way they are done while Postgres is still being prepared.
"""

import sys
from importlib import import_module

if __name__ == "__main__":
    module = import_module(sys.argv.pop())
    sys.stdin.read()
    module.main()
