"""Compare staged rows with their tables, and commit them."""
