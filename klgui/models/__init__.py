"""Training a model on all of a data set, and predicting new samples with it."""
