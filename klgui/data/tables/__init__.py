"""Tables of tracks, pairs and plain observations.

A file becomes text (`files`), its top rows give a `layout`, DuckDB turns the rest into series of
numbers (`scan`), and these are gathered into samples (`gathering`) and resampled (`resampling`).
"""

from klgui.data.tables.files import SUFFIXES
from klgui.data.tables.reading import read_tables
from klgui.data.tables.settings import PARAMETERS

__all__ = ["PARAMETERS", "SUFFIXES", "read_tables"]
