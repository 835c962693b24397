"""Use cases for users, their credentials and roles, and the audit log."""
