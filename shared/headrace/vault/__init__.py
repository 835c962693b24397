"""Use cases for secrets and connections."""
