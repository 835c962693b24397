"""The SQL, a module per noun. Nothing here commits: the caller owns the transaction."""
