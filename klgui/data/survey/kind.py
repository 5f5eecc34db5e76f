"""Whether a folder with both images and tables is a study of the one or of the other."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.data.fields.entries import Entry
from klgui.data.folders import Listing, readable
from klgui.data.images.decoding import is_image
from klgui.data.plan import DataSource, ImportPlan, Layout
from klgui.data.settings import KIND
from klgui.data.survey.positions import PositionFinder
from klgui.data.survey.selection import lay_out, open_as_asked
from klgui.data.survey.sheet_keys import known_names
from klgui.data.survey.sheet_layout import as_sheet_about
from klgui.data.survey.sidecars import is_label_file
from klgui.data.tables.files import HEAD_ROWS, is_table

_LOOKED_AT = 8


def holds_images(listing: Listing, source: DataSource, earlier: ImportPlan) -> bool:
    """Sheets, lists and annotations serve images. Plots, frames and reference pictures serve tables."""
    files = list(listing.paths.values())
    tables = list(filter(is_table, files))
    images = list(filter(is_image, set(files).difference(tables)))
    if not (images and tables) or (kind := KIND.read(source.settings) or earlier.kind):
        return bool(images) and (not tables or kind == "images")
    stems = {path.stem for path in images}
    tables = [path for path in tables if not (path.suffix.lower() == ".txt" and path.stem in stems)]
    some = tables[:: len(tables) // _LOOKED_AT + 1]
    layouts = {path: layout for path in some if (layout := _of_samples(path, listing, source, images))}
    moving = any(layout.moving for layout in layouts.values())
    if 2 * len(layouts) <= len(some) and not moving:
        return True
    if any(layout.format and layout.moving for layout in layouts.values()):
        return False
    pictured, tabled = (Counter(path.parent for path in paths) for paths in (images, tables))
    # The samples are what fills the class folders.
    if (len(pictured) > 1) != (len(tabled) > 1):
        return len(pictured) > 1
    named = tuple(path.stem for path in tables)
    if max(pictured.values()) == 1 or all(stem.startswith(named) for stem in islice(stems, 50)):
        return False
    if moving == (max(tabled.values()) > 1):  # many tracks, or one table of results for a folder's images
        return not moving
    question = f"{readable(listing.location.name)} holds both images and tables. Which are the samples?"
    raise AmbiguousInputError(question, KIND.key, ("tracks" if moving else "table", "images"))


def _of_samples(path: Path, listing: Listing, source: DataSource, images: Sequence[Path]) -> Layout | None:
    """None for a sheet about the images, and for what is no table of measurements."""
    if is_label_file(path) and path.suffix.lower() != ".txt":
        return None
    try:
        table = open_as_asked(path, path.name, source.settings, None, HEAD_ROWS)
        layout = lay_out(table, listing, source, ImportPlan(source), PositionFinder()).layout
    except KlguiError:
        return None
    if layout.moving:
        return layout
    known = known_names([Entry("", image) for image in images])
    return (
        None if len(table.head) < 4 or as_sheet_about(path, source.settings, known, len(images)) else layout
    )
