#!/bin/sh
# Makes .venv with the given Python, and puts uv in it.
set -eu
python=$1

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "Headrace needs Python 3.11 or newer, which $python is not: try make PYTHON=python3.12." >&2
    exit 1
fi
if [ ! -x .venv/bin/pip ]; then
    echo "Making .venv"
    "$python" -m venv .venv
fi
.venv/bin/pip install --quiet --disable-pip-version-check uv
