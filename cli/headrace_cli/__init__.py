"""The `headrace` command: a REST client, and the launcher of the services."""
