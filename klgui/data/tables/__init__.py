"""Tables of tracks, pairs and plain observations. `reading.read_tables` is the way in.

A file becomes text (`files`), its first rows give a `header` and a `layout`, and DuckDB turns the rest into
a series of numbers for each id (`scan`). Series are gathered into samples (`gathering`), which get their
`contents`. What a particular tool's files do differently is in its adapter (`formats`).
"""
