"""The Data page and the Import dialog."""
