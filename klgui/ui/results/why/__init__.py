"""Why this sample? Views of one `Case`, which need no run and no true class."""
