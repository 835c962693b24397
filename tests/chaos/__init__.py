"""Runs many executions while the services and their stores are killed, frozen and emptied."""
