"""Draw a digit or a path, and see it classified."""
