"""What to look at in order to answer a survey's question: some rows, their numbers, or two pictures."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from klgui.core.diagnostics import Diagnostic, SetOption
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.folders import Listing
from klgui.data.images.decoding import UnusableImageError, decoded, is_image
from klgui.data.listing import list_files, tables_in, unwrapped
from klgui.data.plan import DataSource, ImportPlan
from klgui.data.settings import KIND, LABEL_TABLE, NULL, SHEET
from klgui.data.survey.header import HeaderInfo, read_header
from klgui.data.survey.positions import PositionFinder
from klgui.data.survey.roles import guess_roles
from klgui.data.survey.selection import open_as_asked
from klgui.data.tables.files import split_rows
from klgui.data.text.cells import is_null

_READ_ROWS, _SHOWN_ROWS, _SIDE = 2000, 6, 200


@dataclass
class Evidence:
    tables: dict[str, list[list[str]]] = field(default_factory=dict)  # by title, each with its header first
    paths: dict[str, np.ndarray] = field(default_factory=dict)  # (rows, 2), by the names of their columns
    curves: dict[str, np.ndarray] = field(default_factory=dict)  # a column each, along the rows
    pictures: dict[str, np.ndarray] = field(default_factory=dict)  # (height, width, channels), as stored


def evidence_for(question: Diagnostic, source: DataSource, progress: Progress) -> Evidence:
    """As much as can be read. The question stands without it."""
    found, fix = Evidence(), question.fix
    assert isinstance(fix, SetOption)
    with suppress(KlguiError, UnusableImageError, OSError):
        listing = list_files(source, progress)
        if "images" in fix.choices or fix.key == NULL.key:
            _add_pictures(found, listing, fix.key == NULL.key)
        for path in _tables_about(question, source, listing):
            for tab in fix.choices[:3] if fix.key == SHEET.key else [""]:
                settings = source.settings | ({SHEET.key: tab} if tab else {})
                table = open_as_asked(path, path.name, settings, None, _READ_ROWS)
                info = read_header(table, replace(source, settings=settings))
                rows = [row for row in _rows(info) if fix.key != NULL.key or any(map(is_null, row))]
                if rows:
                    found.tables[tab or path.name] = [list(info.headers), *rows[:_SHOWN_ROWS]]
            if {"tracks", "deg"} & set(fix.choices) and not found.pictures:
                _add_positions(found, info, source, fix.choices[0] == "table")
            if found.tables:
                break
    return found


def _tables_about(question: Diagnostic, source: DataSource, listing: Listing) -> list[Path]:
    sheet = listing.find(LABEL_TABLE.read(source.settings) or "")
    if question.file and sheet and sheet.name == Path(question.file).name:
        return [sheet]
    if named := question.file and unwrapped(listing, False).find(question.file):
        return [named]
    return [*filter(None, [sheet]), *tables_in(listing)[:20]]


def _rows(info: HeaderInfo) -> list[list[str]]:
    rows = split_rows(info.table, info.table.head[info.data_start :], info.layout.separator)
    return [row for row in rows if "".join(row).strip()]


def _add_pictures(found: Evidence, listing: Listing, of_null: bool) -> None:
    names = [name for name, path in listing.paths.items() if is_image(path)]
    names = [name for name in names if not of_null or "null" in name.casefold()]
    for name in dict.fromkeys(names[:1] + names[-1:]):
        with decoded(listing.paths[name], listing.paths[name].read_bytes(), _SIDE, "max") as raster:
            step = max(raster.original) // (2 * _SIDE) + 1
            found.pictures[name] = np.atleast_3d(np.asarray(raster.values))[::step, ::step].astype(np.float32)


def _add_positions(found: Evidence, info: HeaderInfo, source: DataSource, swing: bool) -> None:
    """The columns that would be positions: as a map or, where they are likelier to `swing`, as curves."""
    source = replace(source, settings=source.settings | {KIND.key: "tracks"})
    layout = guess_roles(info, source, info.table.path, ImportPlan(source), PositionFinder())
    rows = _rows(info)

    def numbers(place: int) -> np.ndarray:
        values = np.full(len(rows), np.nan)
        for number, row in enumerate(rows):
            with suppress(ValueError, IndexError):
                values[number] = float(row[place].replace(",", "."))
        return np.where(np.isfinite(values), values, np.nan)

    own = tuple(layout.roles[axis] for axis in "xyz" if axis in layout.roles)
    for axes in [point.axes for point in layout.points[:6]] or [own]:
        if swing:
            found.curves |= {info.headers[place]: numbers(place)[:200] for place in axes}
        elif len(axes) > 1:
            name = ", ".join(info.headers[place] for place in axes[:2])
            found.paths[name] = np.column_stack([numbers(place) for place in axes[:2]])
