"""The stated limits. Input past one is refused before any work starts."""

MAX_BINS = 1024
MAX_CLASSES = 2000
MAX_TREE_DEPTH = 16
