"""A trained model: making it, keeping it in a file, and labelling new data with it."""
