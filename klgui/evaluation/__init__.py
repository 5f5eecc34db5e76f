"""Named methods, splits, runs and their scores."""
