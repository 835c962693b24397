"""Schedules, webhooks and `after` rules, and what became of their firings."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    Uuid,
    text,
)

from headrace.store.schema.base import metadata, moment, required, serial_id, stamped

triggers = Table(
    "triggers",
    metadata,
    serial_id(),
    required("pipeline_id", BigInteger, ForeignKey("pipelines.id")),
    required("kind", Text),
    required("name", Text),
    required("spec", JSON),
    required("paused", Boolean),
    # Why the server paused it, if no user did.
    Column("pause_reason", Text),
    # Whom it acts as.
    required("edited_by", BigInteger, ForeignKey("users.id")),
    stamped("edited_at"),
    # Of a schedule: the oldest tick that nothing has become of, and how many are queued.
    moment("next_at"),
    required("queued", Integer, default="0"),
    Column("last_execution_id", Uuid),
    # Of a webhook.
    Column("hook_id", Uuid, unique=True),
    Column("sealed_secret", LargeBinary),
    Column("sealed_old_secret", LargeBinary),
    moment("old_secret_until"),
    CheckConstraint("(kind = 'webhook') = (hook_id IS NOT NULL)", name="triggers_hook_check"),
    Index("triggers_name_key", "pipeline_id", "kind", text("lower(name)"), unique=True),
    Index("triggers_by_next", "next_at", postgresql_where="next_at IS NOT NULL AND NOT paused"),
    Index("triggers_with_queue", "id", postgresql_where="queued > 0"),
)


def _of_trigger() -> Column[object]:
    target = ForeignKey("triggers.id", ondelete="CASCADE")
    return required("trigger_id", BigInteger, target, primary_key=True)


# Only the newest are kept. An execution may be gone before its firing is.
firings = Table(
    "firings",
    metadata,
    _of_trigger(),
    Column("number", BigInteger, Identity(), primary_key=True),
    stamped("at"),
    moment("tick"),
    required("outcome", Text),
    Column("reason", Text),
    Column("execution_id", Uuid),
    # A delivery's idempotency key.
    Column("key", Text),
    Index(
        "firings_tick_key", "trigger_id", "tick", unique=True, postgresql_where="tick IS NOT NULL"
    ),
    Index("firings_queued", "trigger_id", "tick", postgresql_where="outcome = 'queued'"),
    Index("firings_settled", "trigger_id", "number", postgresql_where="outcome <> 'queued'"),
)

# The pipelines that an `after` rule names, each with the end that counts toward its next firing.
followed = Table(
    "followed",
    metadata,
    _of_trigger(),
    required("pipeline_id", BigInteger, ForeignKey("pipelines.id"), primary_key=True),
    Column("execution_id", Uuid),
    Index("followed_by_pipeline", "pipeline_id"),
)

# Ends that a rule has yet to hear of. No foreign key: an edit must not hold up or fail an end.
followed_ends = Table(
    "followed_ends",
    metadata,
    serial_id(),
    required("trigger_id", BigInteger),
    required("execution_id", Uuid),
)
