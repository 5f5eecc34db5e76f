"""What there is to see in data and in results, computed without Qt."""
