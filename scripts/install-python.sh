#!/bin/sh
# Installs the checkout into .venv, at the pinned versions.
set -eu

echo "Installing Python packages into .venv"
# uv is much quicker than pip, but does not read pip's settings for a mirror.
index=${PIP_INDEX_URL:-$(.venv/bin/pip config get global.index-url 2>/dev/null || true)}
[ -z "$index" ] || export UV_DEFAULT_INDEX="${UV_DEFAULT_INDEX:-$index}"
.venv/bin/uv pip install --quiet --system-certs --python .venv/bin/python \
    --compile-bytecode --constraints constraints.txt --editable "$1"
.venv/bin/python -m compileall -q cli migrations services shared
