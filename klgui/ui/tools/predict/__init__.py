"""Labelling new data with a model."""
