"""The import settings for tables and tracks, and those that cut samples into pieces."""

import csv
import math
from collections.abc import Iterable
from typing import Any, TypeVar

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Numbers, Parameter, Settings
from klgui.core.units import METRES, SECONDS

Number = TypeVar("Number", int, float)

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
TIME_FORMATS = ("number", "iso", "day-first", "month-first", "hours-minutes", "minutes-seconds")
CENTRE = "all"
NO_POSTURE = "none"
ALL_RATERS = "all"


def text_setting(key: str, title: str, help: str, choices: tuple[str, ...] = ()) -> Parameter[str | None]:
    """One that the data settles unless it is given."""
    return Parameter(key, title, help, None, choices)


def number_setting(
    key: str, title: str, help: str, kind: type[Number], limits: tuple[float, float], unit: str = ""
) -> Parameter[Number | None]:
    return Parameter(key, title, help, None, numbers=Numbers(kind, *limits), unit=unit)


KIND = text_setting(
    "kind",
    "Read as",
    "Tracks of single movers, pairs that move together, a plain table of measurements, or images.",
    ("tracks", "pairs", "table", "images"),
)
SAMPLES = text_setting(
    "samples",
    "Samples are",
    "rows makes each row of a plain table a sample. With ids, a column or the file gathers the rows.",
    ("rows", "ids"),
)
BODY_POINT = text_setting(
    "body_point",
    "Body point",
    "The point of a pose to follow, by name. By default the centre of all of them.",
)
SPINE = text_setting(
    "spine",
    "Head, middle and tail",
    "The points that give body length, bend and head direction. The middle may be left out.",
)
POSTURE = text_setting(
    "posture",
    "Points with a speed",
    "Points of a pose, with commas. By default all that move. none measures no posture at all.",
)
MIN_CONFIDENCE = Parameter(
    "min_confidence",
    "Lowest confidence",
    "Points of a pose with a lower likelihood or score are left out.",
    0.5,
    numbers=Numbers(float, 0, 1),
)
BAD_FIXES = Parameter(
    "bad_fixes",
    "Bad positions",
    "Whether to drop positions that stand for no fix, and lone jumps out and back.",
    "drop",
    ("drop", "keep"),
)
ZIP_ENCODING = text_setting("zip_encoding", "Encoding of names in a zip", "Such as cp932, gbk or cp850.")
STEP = number_setting(
    "step",
    "Resampling step",
    "All tracks are brought to this time step. By default it is that of the slowest common sampling rate.",
    float,
    (1e-12, 1e9),
    "s",
)
SMOOTH = Parameter(
    "smooth",
    "Smooth positions over",
    "Positions are averaged over this long.",
    0.0,
    numbers=Numbers(float, 0, 1e9),
    unit="s",
)
GAP = number_setting(
    "gap",
    "Longest gap to bridge",
    "Nothing is computed across a longer gap. By default it is five steps, or five of a slower track's own.",
    float,
    (1e-12, math.inf),
    "s",
)
LENGTH_UNIT = text_setting(
    "length_unit",
    "Unit of positions",
    "By default the file's own. deg reads x and y as longitude and latitude.",
    (*METRES, "px", "deg", "units"),
)
HEIGHT_UNIT = text_setting(
    "height_unit", "Unit of heights", "By default that of the positions.", tuple(METRES)
)
PIXEL_SIZE = number_setting(
    "pixel_size",
    "Pixel size",
    "The length of one pixel, or of one unit where the file states none, such as 0.0945 cm.",
    float,
    (1e-12, 1e9),
    "m",
)
TIME_UNIT = text_setting(
    "time_unit",
    "Unit of times",
    "For times that are numbers. By default the file's own. hhmmss reads 93005 as 9:30:05.",
    (*SECONDS, "frames", "hhmmss", "units"),
)
FRAME_RATE = number_setting(
    "frame_rate", "Frame rate", "For times that are frame numbers, such as 25 fps.", float, (1e-9, 1e9), "Hz"
)
TIME_FORMAT = text_setting("time_format", "Time format", "How times and dates are written.", TIME_FORMATS)
HEADER_ROW = number_setting(
    "header_row",
    "Header row",
    "The row that names the columns, counted from 1; 0 if there is none.",
    int,
    (0, 100),
)
DECIMAL = text_setting("decimal", "Decimal mark", "Whether a half is 0.5 or 0,5.", ("point", "comma"))
SEPARATOR = text_setting(
    "separator", "Separator", "What stands between the cells of a text file.", tuple(SEPARATORS)
)
ENCODING = text_setting("encoding", "Text encoding", "Such as utf-8, utf-16, cp1252 or shift-jis.")
SHEET = text_setting("sheet", "Sheet", "The sheet of a workbook, by name.")
LABELS = text_setting(
    "labels",
    "Labels from",
    "Where the classes come from. By default a sheet, a column, the folders or the file name, in that order.",
    ("column", "folders", "name", "sheet"),
)
LABEL_PATTERN = text_setting(
    "label_pattern",
    "Label in the file name",
    "A table's file name with {label} for the class and * for anything, such as *_{label}_*.",
)
LABEL_TABLE = text_setting(
    "label_table",
    "Sheet about the samples",
    "A table with a row for each file or id. Each of its columns becomes a field.",
)
LABEL_KEY = text_setting(
    "label_key",
    "Its column of names",
    "The sheet's column of file names or ids. By default the one that matches the samples.",
)
NULL = text_setting("null", "The label null is", "A class of that name, or no label.", ("class", "missing"))
CHANNELS = text_setting(
    "channels",
    "Channels to measure",
    "Names, with commas. Tracks: further columns to measure. Tables and images: which to measure.",
)
WINDOW = number_setting(
    "window",
    "Cut into windows of",
    "Each recording is cut into windows of this length, and each window is a sample.",
    float,
    (1e-9, 1e10),
    "s",
)
HOP = number_setting(
    "hop",
    "A window every",
    "The time from the start of one window to that of the next. By default the window's length.",
    float,
    (1e-9, 1e10),
    "s",
)
TILE = number_setting(
    "tile",
    "Cut into tiles of",
    "Each image is cut into squares of this many of its own pixels, and each square is a sample.",
    int,
    (2, 100_000),
    "px",
)
LABEL_TIMES = text_setting(
    "label_times",
    "Its starts and ends are",
    "clock: as in the recording's time column. elapsed: from its first row. By default whichever fits.",
    ("clock", "elapsed"),
)
LABEL_UNIT = text_setting(
    "label_unit",
    "Their unit",
    "For starts and ends that are plain numbers. By default the one in which they fit the recordings.",
    (*SECONDS, "frames"),
)
RATER = text_setting(
    "rater",
    "Rater",
    "Where a sheet has several raters. With all, time that they label differently has no label.",
)
UNSCORED = Parameter(
    "unscored",
    "Call unscored time",
    "A class for the time between the bouts of a scored recording. By default it has no label.",
    "",
)
UNSCORED_FIX = SetOption(UNSCORED.key, ("other",), advice="Make unscored time a class with {flag}.")

PARAMETERS = tuple(one for one in globals().values() if isinstance(one, Parameter))  # all the above, in order


def changed_by(setting: Parameter[Any]) -> SetOption:
    return SetOption(setting.key, advice=f"The setting {setting.key} changes that.")


def split_names(text: str) -> list[str]:
    """The names in a value of `channels`. One that holds a comma stands in quotation marks."""
    names = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [name.strip() for name in names if name.strip()]


def join_names(names: Iterable[str]) -> str:
    return ",".join('"' + name.replace('"', '""') + '"' if {",", '"'} & set(name) else name for name in names)


def check(settings: Settings) -> None:
    """Refuses, before any file is read, what no data could satisfy."""
    window, hop, tile = WINDOW.read(settings), HOP.read(settings), TILE.read(settings)
    if window and tile:
        raise KlguiError("window cuts recordings and tile cuts images. Give only one of them.", "bad_setting")
    if hop and not window:
        text = "hop is the time from one window to the next, so it needs a window."
        raise KlguiError(text, "bad_setting", window_fix(None))


def check_kind(name: str, images: bool, settings: Settings) -> None:
    if images and WINDOW.read(settings):
        text = f"{name} holds images, and window cuts recordings. Images are cut by tile."
        raise KlguiError(text, "bad_setting", SetOption(TILE.key, placeholder="PIXELS"))
    if not images and TILE.read(settings):
        text = f"{name} holds no images, and tile cuts only those. Recordings are cut by window."
        raise KlguiError(text, "bad_setting", window_fix(None))


def window_fix(seconds: float | None) -> SetOption:
    choices = (f"{seconds:g}",) if seconds else ()
    return SetOption(WINDOW.key, choices, "SECONDS", advice="Cut into windows with {flag}.")
