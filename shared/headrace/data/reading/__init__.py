"""Files, as people save them, into table units. All but `options` runs in a sandbox child."""
