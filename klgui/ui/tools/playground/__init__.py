"""Two distributions to play with."""
