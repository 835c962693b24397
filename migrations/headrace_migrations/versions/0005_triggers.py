"""Schedules, webhooks and pipelines that run after others."""

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    pass
