"""Use cases for users and their tokens."""
