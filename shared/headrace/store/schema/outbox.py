"""Notices, from the change of state that causes them until they are sent or given up."""

from sqlalchemy import (
    JSON,
    Boolean,
    CheckConstraint,
    Column,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    Uuid,
)

from headrace.store.schema.base import metadata, moment, required, stamped

notifications = Table(
    "notifications",
    metadata,
    required("id", Uuid, primary_key=True),
    Column("execution_id", Uuid, ForeignKey("executions.id", ondelete="CASCADE")),
    required("event", Text),
    required("channel", Text),
    # An address, or a URL, which may be a credential.
    required("recipient", Text),
    required("subject", Text),
    required("text", Text),
    # The execution as it was at the time.
    Column("facts", JSON),
    required("attach_logs", Boolean),
    required("digest", Boolean),
    # Given at the first attempt. The notices of one digest share it, and all that follows.
    Column("message_id", Uuid),
    required("status", Text, default="'PENDING'"),
    required("attempts", Integer, default="0"),
    Column("error", Text),
    moment("due_at"),
    stamped("created_at"),
    moment("sent_at"),
    CheckConstraint("(due_at IS NOT NULL) = (status = 'PENDING')", name="notifications_due_check"),
    Index("notifications_due", "recipient", "due_at", "id", postgresql_where="due_at IS NOT NULL"),
    Index("notifications_by_message", "message_id"),
    Index("notifications_by_execution", "execution_id"),
    Index("notifications_by_status", "status", "id"),
)
