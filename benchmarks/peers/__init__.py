"""DBOS, Prefect and dlt, each at its best.

A `*_side` module runs in its peer's own virtualenv, which holds the versions in `PEER.txt`.
"""
