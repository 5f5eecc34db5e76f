"""Track geometry, whatever the file: rows in order (`raw`), then on one time grid (`resampling`)."""
