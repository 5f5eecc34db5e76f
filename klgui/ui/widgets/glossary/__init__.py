"""The glossary, and its marks in running text."""
