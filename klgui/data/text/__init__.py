"""How people and tools write things in a table: cells, the words of headers, and units."""
