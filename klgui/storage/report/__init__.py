"""The report: one page with the data, its distributions, the results and the methods."""
