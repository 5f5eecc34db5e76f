"""From a sample to a bag of vectors."""
