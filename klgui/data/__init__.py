"""Data sets, class trees, a reader per format, and the demos."""
