"""Passwords, sessions, roles and the audit log."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
