"""Tracks from above: the Overview, and one sample large."""
