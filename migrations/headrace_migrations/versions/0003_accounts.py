"""Passwords, sessions, roles and the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _extend_users()
    _extend_tokens()
    _create_tables()
    _seal_audit_log()


def _extend_users() -> None:
    op.add_column("users", sa.Column("email", sa.Text()))
    for name in ("disabled", "service"):
        op.add_column(
            "users", sa.Column(name, sa.Boolean(), server_default=sa.text("false"), nullable=False)
        )
    for name in ("password_hash", "issuer", "subject"):
        op.add_column("users", sa.Column(name, sa.Text()))
    op.create_unique_constraint("users_issuer_subject_key", "users", ["issuer", "subject"])
    op.create_check_constraint(
        "users_one_way_in_check", "users", "service::int + num_nonnulls(password_hash, issuer) <= 1"
    )
    op.create_index("users_by_name", "users", [sa.literal_column("lower(name)")], unique=True)


def _extend_tokens() -> None:
    op.add_column(
        "tokens", sa.Column("name", sa.Text(), server_default=sa.text("''"), nullable=False)
    )
    op.add_column(
        "tokens",
        sa.Column("is_session", sa.Boolean(), server_default=sa.text("false"), nullable=False),
    )
    op.add_column("tokens", sa.Column("expires_at", sa.DateTime(timezone=True)))
    op.create_index("tokens_by_user", "tokens", ["user_id", "id"])


def _seal_audit_log() -> None:
    op.execute("""
        CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            RAISE insufficient_privilege USING MESSAGE = 'The audit log is append-only.';
        END $$
    """)
    op.execute("""
        CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log
        FOR EACH STATEMENT EXECUTE FUNCTION refuse_audit_change()
    """)
    op.execute("ALTER TABLE audit_log ENABLE ALWAYS TRIGGER append_only")


def _create_tables() -> None:
    op.create_table(
        "roles",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("location", sa.Text(), nullable=True),
        sa.Column("grants", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_index("roles_by_name", "roles", [sa.literal_column("lower(name)")], unique=True)
    op.create_table(
        "sign_in_attempts",
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column(
            "since", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("sign_in_attempts_by_age", "sign_in_attempts", ["since"])
    op.create_table(
        "audit_log",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.Column("actor_id", sa.BigInteger(), nullable=True),
        sa.Column("actor", sa.Text(), nullable=True),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("audit_log_by_action", "audit_log", ["action", "id"])
    op.create_index("audit_log_by_actor", "audit_log", [sa.literal_column("lower(actor)"), "id"])
    op.create_index("audit_log_by_target", "audit_log", [sa.literal_column("lower(target)"), "id"])
    op.create_index("audit_log_by_time", "audit_log", ["at"], postgresql_using="brin")
