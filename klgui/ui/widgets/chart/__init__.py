"""The one widget that draws a `Chart`: start at `view.py`."""
