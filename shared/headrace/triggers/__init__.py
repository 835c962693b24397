"""Use cases for what starts executions unasked: schedules, webhooks and other pipelines."""
