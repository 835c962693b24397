"""Use cases for notifications: composing them, and sending them from the outbox."""
