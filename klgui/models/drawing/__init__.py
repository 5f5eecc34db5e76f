"""From strokes of the mouse to a sample, and to what a model makes of it."""
