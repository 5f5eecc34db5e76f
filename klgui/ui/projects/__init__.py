"""Saving and reopening what is open in the window."""
