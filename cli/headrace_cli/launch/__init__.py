"""`headrace up`: a private Postgres and Redis and the three services, kept alive."""
