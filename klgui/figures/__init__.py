"""Figures for print, drawn from the numbers. Only `rendering` and what it imports need matplotlib."""
