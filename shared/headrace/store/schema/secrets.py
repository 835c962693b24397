"""Secrets, connections, and the parts of executions that hold secrets."""

from sqlalchemy import JSON, ForeignKey, Index, LargeBinary, Table, Text, Uuid, text

from headrace.store.schema.base import metadata, required, stamped

secrets = Table(
    "secrets",
    metadata,
    required("name", Text, primary_key=True),
    required("sealed_value", LargeBinary),
    stamped("created_at"),
    stamped("updated_at"),
)

connections = Table(
    "connections",
    metadata,
    required("code", Text, primary_key=True),
    required("type", Text),
    required("url", Text),
    required("description", Text),
    # As written, with `${secrets.NAME}` in place of each credential.
    required("options", JSON),
    stamped("created_at"),
    stamped("updated_at"),
    Index("connections_by_code", text("upper(code)"), unique=True),
)

# The true values of the variables that a child's own row shows masked.
secret_variables = Table(
    "secret_variables",
    metadata,
    required(
        "execution_id", Uuid, ForeignKey("executions.id", ondelete="CASCADE"), primary_key=True
    ),
    required("sealed_variables", LargeBinary),
)
