"""Why this sample? Views of one `ExplanationInput`, which need no run and no true class."""
