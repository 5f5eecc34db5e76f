"""Reports, tables and commands from the Results page."""
