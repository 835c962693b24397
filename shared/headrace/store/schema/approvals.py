"""Who was asked to approve which preview, and what they said."""

from sqlalchemy import BigInteger, Column, Float, ForeignKey, Index, Integer, Table, Text, Uuid

from headrace.store.schema.base import metadata, moment, required

approvals = Table(
    "approvals",
    metadata,
    required("batch_id", Uuid, ForeignKey("batches.id", ondelete="CASCADE"), primary_key=True),
    # Each new preview of a batch is asked for afresh, as the next round.
    required("round", Integer, primary_key=True),
    required("step", Integer, primary_key=True),
    required("digest", Text),
    Column("role", Text),
    required("title", Text),
    Column("expires_after", Float),
    required("decision", Text, default="'PENDING'"),
    moment("asked_at"),
    moment("expires_at"),
    Column("decided_by", BigInteger, ForeignKey("users.id")),
    moment("decided_at"),
    Column("reason", Text),
    Index(
        "approvals_open",
        "expires_at",
        postgresql_where="asked_at IS NOT NULL AND decision = 'PENDING'",
    ),
)
