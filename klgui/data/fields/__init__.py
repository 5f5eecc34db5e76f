"""Facts about whole samples from outside their content: sheets, joined as a plan says."""
