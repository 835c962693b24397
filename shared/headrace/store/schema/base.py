"""The metadata that every table joins, and the columns that recur."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Column, DateTime, Identity, MetaData, text

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
    }
)


def serial_id() -> Column[int]:
    return Column("id", BigInteger, Identity(), primary_key=True)


def required(name: str, *kind: Any, default: str | None = None, **options: Any) -> Column[Any]:
    """A column that is never null. `default` is SQL."""
    server_default = None if default is None else text(default)
    return Column(name, *kind, nullable=False, server_default=server_default, **options)


def moment(name: str) -> Column[datetime]:
    return Column(name, DateTime(timezone=True))


def stamped(name: str) -> Column[datetime]:
    """The time at which the row was written."""
    return required(name, DateTime(timezone=True), default="now()")
