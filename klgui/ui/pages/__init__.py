"""The steps of the window. No page imports another."""
