"""Compare measures: side by side on the open data, a playground, and sweeps."""
