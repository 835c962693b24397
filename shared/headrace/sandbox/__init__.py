"""Child processes for work that must not block or outlive a service."""
