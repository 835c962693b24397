"""Users and their tokens."""

from sqlalchemy import ARRAY, BigInteger, ForeignKey, LargeBinary, Table, Text

from headrace.store.schema.base import metadata, required, serial_id, stamped

users = Table(
    "users",
    metadata,
    serial_id(),
    required("name", Text, unique=True),
    required("roles", ARRAY(Text)),
    stamped("created_at"),
)

tokens = Table(
    "tokens",
    metadata,
    serial_id(),
    required("user_id", BigInteger, ForeignKey("users.id", ondelete="CASCADE")),
    required("digest", LargeBinary, unique=True),
    stamped("created_at"),
)
