"""The worker: takes executions from its queue, runs their stages and reports."""
