"""Use cases for pipelines: apply, edit, publish, copy and export."""
