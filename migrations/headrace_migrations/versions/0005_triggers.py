"""Schedules, webhooks and pipelines that run after others."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "triggers",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("pipeline_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("pause_reason", sa.Text(), nullable=True),
        sa.Column("edited_by", sa.BigInteger(), nullable=False),
        sa.Column(
            "edited_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.Column("next_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("queued", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("last_execution_id", sa.Uuid(), nullable=True),
        sa.Column("hook_id", sa.Uuid(), nullable=True),
        sa.Column("sealed_secret", sa.LargeBinary(), nullable=True),
        sa.Column("sealed_old_secret", sa.LargeBinary(), nullable=True),
        sa.Column("old_secret_until", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint(
            "(kind = 'webhook') = (hook_id IS NOT NULL)", name="triggers_hook_check"
        ),
        sa.ForeignKeyConstraint(["edited_by"], ["users.id"]),
        sa.ForeignKeyConstraint(["pipeline_id"], ["pipelines.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("hook_id"),
    )
    op.create_index(
        "triggers_by_next",
        "triggers",
        ["next_at"],
        postgresql_where="next_at IS NOT NULL AND NOT paused",
    )
    op.create_index(
        "triggers_name_key",
        "triggers",
        ["pipeline_id", "kind", sa.literal_column("lower(name)")],
        unique=True,
    )
    op.create_index("triggers_with_queue", "triggers", ["id"], postgresql_where="queued > 0")
    op.create_table(
        "firings",
        sa.Column("trigger_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.Column("tick", sa.DateTime(timezone=True), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("execution_id", sa.Uuid(), nullable=True),
        sa.Column("key", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["trigger_id"], ["triggers.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trigger_id", "number"),
    )
    op.create_index(
        "firings_queued", "firings", ["trigger_id", "tick"], postgresql_where="outcome = 'queued'"
    )
    op.create_index(
        "firings_settled",
        "firings",
        ["trigger_id", "number"],
        postgresql_where="outcome <> 'queued'",
    )
    op.create_index(
        "firings_tick_key",
        "firings",
        ["trigger_id", "tick"],
        unique=True,
        postgresql_where="tick IS NOT NULL",
    )
    op.create_table(
        "followed",
        sa.Column("trigger_id", sa.BigInteger(), nullable=False),
        sa.Column("pipeline_id", sa.BigInteger(), nullable=False),
        sa.Column("execution_id", sa.Uuid(), nullable=True),
        sa.ForeignKeyConstraint(["pipeline_id"], ["pipelines.id"]),
        sa.ForeignKeyConstraint(["trigger_id"], ["triggers.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trigger_id", "pipeline_id"),
    )
    op.create_index("followed_by_pipeline", "followed", ["pipeline_id"])
    op.create_table(
        "followed_ends",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("trigger_id", sa.BigInteger(), nullable=False),
        sa.Column("execution_id", sa.Uuid(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
