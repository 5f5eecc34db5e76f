"""From a plan to samples with their fields. Nothing here guesses."""
