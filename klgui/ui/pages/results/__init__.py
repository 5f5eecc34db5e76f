"""Step 4: how well each method did, where it went wrong, and why."""
