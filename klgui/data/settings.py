"""The import settings for tables and tracks."""

import csv
from collections.abc import Iterable
from typing import Any

from klgui.core.parameters import Parameter
from klgui.core.units import METRES, SECONDS

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
TIME_FORMATS = ("number", "iso", "day-first", "month-first", "hours-minutes", "minutes-seconds")

STEP: Parameter[float | None] = Parameter(
    "step",
    "Resampling step",
    "All tracks are brought to this time step. By default it is that of the slowest common sampling rate.",
    float,
    None,
    minimum=1e-12,
    maximum=1e9,
    unit="s",
)
SMOOTH = Parameter(
    "smooth",
    "Smooth positions over",
    "Positions are averaged over this long.",
    float,
    0.0,
    minimum=0,
    maximum=1e9,
    unit="s",
)
GAP: Parameter[float | None] = Parameter(
    "gap",
    "Longest gap to bridge",
    "Nothing is computed across a longer gap. By default it is five steps, or five of a slower track's own.",
    float,
    None,
    minimum=1e-12,
    unit="s",
)
LENGTH_UNIT: Parameter[str | None] = Parameter(
    "length_unit",
    "Unit of positions",
    "By default the file's own. deg reads x and y as longitude and latitude.",
    str,
    None,
    (*METRES, "px", "deg", "units"),
)
HEIGHT_UNIT: Parameter[str | None] = Parameter(
    "height_unit", "Unit of heights", "By default that of the positions.", str, None, tuple(METRES)
)
NULL: Parameter[str | None] = Parameter(
    "null", "The label null is", "A class of that name, or no label.", str, None, ("class", "missing")
)
PIXEL_SIZE: Parameter[float | None] = Parameter(
    "pixel_size",
    "Pixel size",
    "The length of one pixel, or of one unit where the file states none, such as 0.0945 cm.",
    float,
    None,
    minimum=1e-12,
    maximum=1e9,
    unit="m",
)
TIME_UNIT: Parameter[str | None] = Parameter(
    "time_unit",
    "Unit of times",
    "For times that are numbers. By default the file's own. hhmmss reads 93005 as 9:30:05.",
    str,
    None,
    (*SECONDS, "frames", "hhmmss", "units"),
)
FRAME_RATE: Parameter[float | None] = Parameter(
    "frame_rate",
    "Frame rate",
    "For times that are frame numbers, such as 25 fps.",
    float,
    None,
    minimum=1e-9,
    maximum=1e9,
    unit="Hz",
)
TIME_FORMAT: Parameter[str | None] = Parameter(
    "time_format", "Time format", "How times and dates are written.", str, None, TIME_FORMATS
)
HEADER_ROW: Parameter[int | None] = Parameter(
    "header_row",
    "Header row",
    "The row that names the columns, counted from 1; 0 if there is none.",
    int,
    None,
    minimum=0,
    maximum=100,
)
DECIMAL: Parameter[str | None] = Parameter(
    "decimal", "Decimal mark", "Whether a half is 0.5 or 0,5.", str, None, ("point", "comma")
)
SEPARATOR: Parameter[str | None] = Parameter(
    "separator", "Separator", "What stands between the cells of a text file.", str, None, tuple(SEPARATORS)
)
ENCODING: Parameter[str | None] = Parameter(
    "encoding", "Text encoding", "Such as utf-8, utf-16, cp1252 or shift-jis.", str, None
)
SHEET: Parameter[str | None] = Parameter("sheet", "Sheet", "The sheet of a workbook, by name.", str, None)
LABELS: Parameter[str | None] = Parameter(
    "labels",
    "Labels from",
    "Where the classes come from. By default a sheet, a column, the folders or the file name, in that order.",
    str,
    None,
    ("column", "folders", "name", "sheet"),
)
LABEL_PATTERN: Parameter[str | None] = Parameter(
    "label_pattern",
    "Label in the file name",
    "A table's file name with {label} for the class and * for anything, such as *_{label}_*.",
    str,
    None,
)
LABEL_TABLE: Parameter[str | None] = Parameter(
    "label_table",
    "Sheet about the samples",
    "A table with a row for each file or id. Each of its columns becomes a field.",
    str,
    None,
)
LABEL_KEY: Parameter[str | None] = Parameter(
    "label_key",
    "Its column of names",
    "The sheet's column of file names or ids. By default the one that matches the samples.",
    str,
    None,
)
CHANNELS: Parameter[str | None] = Parameter(
    "channels",
    "Channels to measure",
    "Names, with commas. Tracks: further columns to measure. Tables and images: which to measure.",
    str,
    None,
)
KIND: Parameter[str | None] = Parameter(
    "kind",
    "Read as",
    "Tracks of single movers, pairs that move together, a plain table of measurements, or images.",
    str,
    None,
    ("tracks", "pairs", "table", "images"),
)
SAMPLES: Parameter[str | None] = Parameter(
    "samples",
    "Samples are",
    "rows makes each row of a plain table a sample. With ids, a column or the file gathers the rows.",
    str,
    None,
    ("rows", "ids"),
)
CENTRE = "all"
BODY_POINT: Parameter[str | None] = Parameter(
    "body_point",
    "Body point",
    "The point of a pose to follow, by name. By default the centre of all of them.",
    str,
    None,
)
NO_POSTURE = "none"
POSTURE: Parameter[str | None] = Parameter(
    "posture",
    "Points with a speed",
    "Points of a pose, with commas. By default all that move. none measures no posture at all.",
    str,
    None,
)
SPINE: Parameter[str | None] = Parameter(
    "spine",
    "Head, middle and tail",
    "The points that give body length, bend and head direction. The middle may be left out.",
    str,
    None,
)
MIN_CONFIDENCE = Parameter(
    "min_confidence",
    "Lowest confidence",
    "Points of a pose with a lower likelihood or score are left out.",
    float,
    0.5,
    minimum=0,
    maximum=1,
)
BAD_FIXES = Parameter(
    "bad_fixes",
    "Bad positions",
    "Whether to drop positions that stand for no fix, and lone jumps out and back.",
    str,
    "drop",
    ("drop", "keep"),
)
ZIP_ENCODING: Parameter[str | None] = Parameter(
    "zip_encoding", "Encoding of names in a zip", "Such as cp932, gbk or cp850.", str, None
)

PARAMETERS: tuple[Parameter[Any], ...] = (
    KIND,
    SAMPLES,
    BODY_POINT,
    SPINE,
    POSTURE,
    MIN_CONFIDENCE,
    BAD_FIXES,
    ZIP_ENCODING,
    STEP,
    SMOOTH,
    GAP,
    LENGTH_UNIT,
    HEIGHT_UNIT,
    PIXEL_SIZE,
    TIME_UNIT,
    FRAME_RATE,
    TIME_FORMAT,
    HEADER_ROW,
    DECIMAL,
    SEPARATOR,
    ENCODING,
    SHEET,
    LABELS,
    LABEL_PATTERN,
    LABEL_TABLE,
    LABEL_KEY,
    NULL,
    CHANNELS,
)


def split_names(text: str) -> list[str]:
    """The names in a value of `channels`. One that holds a comma stands in quotation marks."""
    names = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [name.strip() for name in names if name.strip()]


def join_names(names: Iterable[str]) -> str:
    return ",".join('"' + name.replace('"', '""') + '"' if {",", '"'} & set(name) else name for name in names)
