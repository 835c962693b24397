"""Redis: the arq queues and the report stream."""
