"""Step 1: what was read."""
