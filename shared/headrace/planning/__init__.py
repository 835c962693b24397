"""Pure decisions: validation, wiring, the next stage and admission."""
