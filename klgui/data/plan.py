"""The import plan: all that was decided about some files, as one plain value.

The survey makes it, reading follows it, and projects and models store it. Columns are known by their places.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from klgui.core.diagnostics import Diagnostic
from klgui.core.parameters import Value
from klgui.core.presets import with_preset
from klgui.data.samples import Dimension, Kind, Part

# What reading may mend. A plan lists those that apply to it.
NO_FIX, LONE_JUMP, END_JUMP = "no fix", "a lone jump out and back", "a first or last fix far off its track"
BRANCHES, STATED = "branches", "units and clocks in comments and further columns"
NO_VALUE, FIXED_POINTS = "a code for no value", "points that never move"
CLOCK_STEPS, SLOW_STRETCHES, RATES = "clocks that step back", "slow stretches", "recordings at other rates"
POSITIONS, COMPANIONS = "positions under other headers", "masks, boxes, lists and sheets that lie near"
RATERS = "several raters of one recording"
REPAIRS = (
    *(NO_FIX, LONE_JUMP, END_JUMP, BRANCHES, STATED),
    *(NO_VALUE, FIXED_POINTS, CLOCK_STEPS, SLOW_STRETCHES, RATES, POSITIONS, COMPANIONS, RATERS),
)

FOLDER, FILE_NAME = "folder", "file name"  # the usual names of those fields

# Of decimals. A "name" is text that stands for a number, and an "angle" may have minutes and a hemisphere.
Mark = Literal["point", "comma", "either", "name", "angle"]


class DataSource(Struct, frozen=True, omit_defaults=True):
    """Where data is and how to read it: a folder, a file, a zip or `demo:NAME`."""

    location: str
    columns: dict[str, str] = {}  # role -> header
    settings: dict[str, Value] = {}  # readers take their own keys and pass over the rest
    level: int | None = None  # the first levels of a label are the class, the rest the group
    labelled: bool = True  # False for samples to predict, which need no labels
    added: dict[str, DataSource] = {}  # further data, each by the name that its samples' names begin with


class Units(NamedTuple):
    """Of lengths and times: metres and seconds where a scale is known, and else the files' own."""

    length: str = "m"  # or px, or units
    time: str = "s"  # or frame, or time unit

    def applied(self, dimensions: Iterable[Dimension]) -> tuple[Dimension, ...]:
        """Dimensions of movement, which are declared in metres and seconds, in these units."""
        own = {"m": self.length, "s": self.time}
        return tuple(
            replace(one, unit=re.sub(r"\b[ms](?![a-z])", lambda found: own[found[0]], one.unit))
            for one in dimensions
        )


class Point(NamedTuple):
    """One of several positions in a row."""

    mover: str
    name: str
    axes: tuple[int, ...]  # x, y and perhaps z
    confidence: int | None = None
    size: tuple[int, ...] = ()  # width and height, where the axes are a box's corner
    corner: tuple[int, ...] = ()  # or its opposite corner

    @property
    def places(self) -> tuple[int, ...]:
        return *self.axes, *self.size, *self.corner, *(() if self.confidence is None else (self.confidence,))


class RowRule(NamedTuple):
    """Leaves out the rows with one of `values` in a column, unless the column `spared_by` has one too."""

    column: int
    values: tuple[str, ...]  # in lower case
    cause: str
    spared_by: int | None = None


class Layout(Struct, frozen=True, dict=True):
    """What the columns of a table mean. Files with equal layouts are read together."""

    separator: str
    headers: tuple[str, ...]  # distinct and never empty
    units: tuple[str, ...]  # as stated
    format: str = ""  # the title of the tool's format; empty for an ordinary table
    closed: bool = False  # each row ends in a semicolon that is no separator
    left_out: tuple[RowRule, ...] = ()

    # Which rows belong together.
    assigned: tuple[tuple[str, int], ...] = ()  # role, place
    further_ids: tuple[int, ...] = ()  # tell samples apart, together with the sample column
    by_row: bool = False  # each row is a sample
    whole_ids: bool = False  # 1.2e+01 is the id 12
    untracked: tuple[str, ...] = ()  # the ids of rows that are part of no track
    divides: bool = False  # the daughters of a cell keep its id

    # The numbers: the `quantities`, points and `channels` of tracks, or time and measurements.
    numeric: tuple[int, ...] = ()
    marks: tuple[Mark, ...] = ()  # for each of those
    signs: tuple[tuple[int, str], ...] = ()  # place and sign, for numbers with one, brackets or a late minus
    points: tuple[Point, ...] = ()  # in place of x and y
    fixed_points: tuple[Point, ...] = ()  # those of them that never move, and are no part of a mover
    missing: tuple[tuple[int, float], ...] = ()  # place, and a number that stands for no value there
    channels: tuple[int, ...] = ()  # named for measuring; the last of `numeric`
    measured: tuple[int | None, ...] = ()  # the column of each of the plan's dimensions

    # Times and lengths.
    time_format: str = "number"
    date: int | None = None  # where the time column has only the time of day
    helper: tuple[Literal["segment", "rate", "frame"], int] | None = None  # a column that corrects the times
    frame_rate: float | None = None
    time_unit: str = ""  # "units" where none is known; empty for dates
    length_unit: str = ""  # likewise; "deg" for longitude and latitude
    hemispheres: tuple[tuple[int, int], ...] = ()  # the place of an angle, and that of its N, S, E or W
    degrees_minutes: bool = False  # 4712.5 is 47 degrees and 12.5 minutes
    scales: tuple[float, ...] = ()  # turn the `quantities` into seconds, and metres or degrees

    # The other columns.
    fields: tuple[int, ...] = ()  # constant within each sample
    naming: tuple[int, ...] = ()  # their numbers name things, and are never measured
    ignored: tuple[int, ...] = ()  # neither measured nor fields
    asks_class: bool = False  # several could be the class, so none is taken unasked

    @cached_property
    def roles(self) -> dict[str, int]:
        return dict(self.assigned)

    @property
    def moving(self) -> bool:
        placed = not self.roles.keys().isdisjoint(("x", "y", "lon", "lat"))
        return bool(self.points) or (placed and "time" in self.roles)

    @cached_property
    def quantities(self) -> list[str]:
        """The roles of the first numbers."""
        return [role for role in ("time", "x", "lon", "y", "lat", "z", "height") if role in self.roles]

    @property
    def spare(self) -> list[int]:
        """The places that have no role, and that neither the user nor the format has a use for."""
        taken = {*self.roles.values(), *self.channels, *self.further_ids, *self.ignored, self.date}
        taken.update(place for _, place in self.hemispheres)
        taken.update(place for point in self.points for place in point.places)
        return [place for place in range(len(self.headers)) if place not in taken]

    @property
    def base_units(self) -> Units:
        length = "m" if self.length_unit not in ("px", "units") else self.length_unit
        time = {"units": "time unit", "frames": "s" if self.frame_rate else "frame"}.get(self.time_unit, "s")
        return Units(length, time)

    def with_roles(self, roles: Mapping[str, int]) -> Layout:
        return replace(self, assigned=tuple(roles.items()))

    def with_column(self, role: str, header: str) -> Layout:
        """For a role whose values are worked out while reading, and are in no column of the file."""
        while header in self.headers:
            header += f" (column {len(self.headers) + 1})"
        headers, assigned = (*self.headers, header), (role, len(self.headers))
        return replace(self, headers=headers, units=(*self.units, ""), assigned=(*self.assigned, assigned))

    def with_unit(self, unit: str, places: Iterable[int]) -> Layout:
        """For those of the columns that state none."""
        bare = {place for place in places if not self.units[place]}
        return replace(self, units=tuple(unit if at in bare else own for at, own in enumerate(self.units)))

    def role_headers(self) -> dict[str, str]:
        return {role: self.headers[place] for role, place in self.assigned}


class PlannedFile(NamedTuple):
    name: str  # its path within the data
    skipped: str = ""  # why it gives no samples
    # What its place and name say of its samples.
    folder: str = ""
    part: Part | None = None
    name_label: str = ""
    recording: str = ""  # what it is a table of: itself, or its folder where that holds several
    # Of a table.
    layout: int = 0  # among the plan's
    rows_above: int = 0
    encoding: str | None = None
    tab: str | None = None
    converter: str = ""  # the format that turns it into a table
    groups_file: str = ""  # beside it
    groups: tuple[tuple[str, ...], ...] = ()  # the ids of each group's members, from that file
    # Of an image: the files that serve it.
    linked: tuple[str, ...] = ()  # hold its further channels or slices
    masks: tuple[str, ...] = ()
    boxes: tuple[tuple[str, str], ...] = ()  # a file of annotations, and the image's name in that
    listed_in: str = ""  # the list that gives its `part`
    unreadable: bool = False  # it is skipped, though it may be meant to hold samples


class MaskValues(NamedTuple):
    background: int = 0
    parts: tuple[int, ...] = ()  # the outermost first; none where each value numbers an object


class SheetKey(NamedTuple):
    """Columns of a sheet that name the samples, and what they call them by."""

    columns: tuple[int, ...]  # several where they list the members of a group
    way: Literal["file", "id", "name", "members", "field"]
    header: str = ""  # of the data's ids, or that field


class BoutColumns(NamedTuple):
    """Where a sheet has its bouts, and how their times are written."""

    start: int
    end: int
    has_ends: bool  # or else `end` holds durations
    label: int
    time_format: str = "number"
    origin: str = "clock"  # times are on the recording's "clock", or "elapsed" since its first row
    unit: str = ""  # of plain numbers, where it is not that of the recordings
    recording: str = ""  # that all its rows are about, where it has no keys and no `only`


class SheetPlan(Struct, frozen=True):
    """A table about the samples. Its columns become fields."""

    file: str  # as the setting label_table would name it; empty for the one that this setting names
    encoding: str | None
    tab: str | None
    separator: str
    header_row: int  # from 1; 0 where there is none
    left_out: tuple[int, ...] = ()  # rows of units or totals
    keys: tuple[SheetKey, ...] = ()  # the main one first
    only: tuple[str, ...] = ()  # the files that it is about, where it belongs to some by its name and place
    bouts: BoutColumns | None = None  # where a row is a stretch of a recording
    about_pieces: bool = False  # a row is a window or a tile


class FieldNames(NamedTuple):
    """What the fields that are no columns are called. Empty for one that the data lacks."""

    folder: str = ""
    file_name: str = ""
    bouts: str = ""  # which windows get from their recording's labelled stretches
    file: str = ""  # where files hold several samples


class ImportPlan(Struct, frozen=True, dict=True):
    source: DataSource  # where the data is, and the user's settings and answers
    kind: Kind | None = None
    files: tuple[PlannedFile, ...] = ()  # none for a demo, and where the plan only guides a survey
    digest: str = ""  # of the tables and sheets that it was made for
    layouts: tuple[Layout, ...] = ()
    roles: dict[str, str] = {}  # role -> header, in the first table
    measured: tuple[Dimension, ...] = ()  # the columns of a plain table, or the further channels of tracks
    units: Units | None = Units()  # None where it only guides a survey, and does not say
    repairs: tuple[str, ...] = REPAIRS
    plain_folders: tuple[str, ...] = ()  # that all the files lie in, so that they say nothing
    resolved: dict[str, Value] = {}  # the settings that new data must be read with: colour, size, step
    sheets: tuple[SheetPlan, ...] = ()  # in the order in which they are joined
    mask_values: MaskValues = MaskValues()
    box_classes: tuple[str, ...] = ()  # where annotations only number them
    field_names: FieldNames = FieldNames()
    class_fields: tuple[str, ...] = ()  # a sample's class is in the first of these that it has
    group_field: str = ""
    notes: tuple[Diagnostic, ...] = ()  # what there is to say of these decisions
    question: Diagnostic | None = None  # that must be answered, or mended, before the data can be read

    @cached_property
    def settings(self) -> dict[str, Value]:
        """All that are in force. Where the user gave a paper's preset, it fills in the rest."""
        return with_preset(self.source.settings) | self.resolved

    def for_new_data(self) -> ImportPlan:
        """What holds for other files too: the kind, the roles, what is measured, and the settings."""
        kept = ("kind", "roles", "measured", "units", "plain_folders", "resolved")
        plan = ImportPlan(self.source, **{name: getattr(self, name) for name in kept})
        return replace(plan, units=None) if self.kind == "images" else plan
