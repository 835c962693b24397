"""Use cases for executions: start, admit, record and finish."""
