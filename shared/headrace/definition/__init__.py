"""What users write: YAML with line numbers, its schema, and expressions."""
