"""Project, model and report files."""
