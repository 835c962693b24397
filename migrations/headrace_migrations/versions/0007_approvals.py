"""Approvals, tests and rollbacks."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "approvals",
        sa.Column("batch_id", sa.Uuid(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("expires_after", sa.Float(), nullable=True),
        sa.Column("decision", sa.Text(), server_default=sa.text("'PENDING'"), nullable=False),
        sa.Column("asked_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("decided_by", sa.BigInteger(), nullable=True),
        sa.Column("decided_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["batch_id"], ["batches.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["decided_by"], ["users.id"]),
        sa.PrimaryKeyConstraint("batch_id", "round", "step"),
    )
    op.create_index(
        "approvals_open",
        "approvals",
        ["expires_at"],
        postgresql_where="asked_at IS NOT NULL AND decision = 'PENDING'",
    )
    op.alter_column("versions", "number", nullable=True)
    for column in (
        sa.Column("until", sa.Text()),
        sa.Column("confirm", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("commits", sa.Boolean(), server_default=sa.text("true"), nullable=False),
        sa.Column("rollback_of", sa.Uuid()),
        sa.Column("repeats", sa.Uuid()),
        sa.Column("awaiting_since", sa.DateTime(timezone=True)),
        sa.Column("awaited", sa.Interval(), server_default=sa.text("'0'"), nullable=False),
        sa.Column("has_cleanup", sa.Boolean(), server_default=sa.text("true"), nullable=False),
        sa.Column("success_before", sa.DateTime(timezone=True)),
    ):
        op.add_column("executions", column)
    op.create_index(
        "executions_by_repeat", "executions", ["repeats"], postgresql_where="repeats IS NOT NULL"
    )
