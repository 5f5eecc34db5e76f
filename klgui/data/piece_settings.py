"""The settings that cut samples into pieces."""

from typing import Any

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings
from klgui.core.units import SECONDS

WINDOW: Parameter[float | None] = Parameter(
    "window",
    "Cut into windows of",
    "Each recording is cut into windows of this length, and each window is a sample.",
    float,
    None,
    minimum=1e-9,
    maximum=1e10,
    unit="s",
)
HOP: Parameter[float | None] = Parameter(
    "hop",
    "A window every",
    "The time from the start of one window to that of the next. By default the window's length.",
    float,
    None,
    minimum=1e-9,
    maximum=1e10,
    unit="s",
)
TILE: Parameter[int | None] = Parameter(
    "tile",
    "Cut into tiles of",
    "Each image is cut into squares of this many of its own pixels, and each square is a sample.",
    int,
    None,
    minimum=2,
    maximum=100_000,
    unit="px",
)
LABEL_TIMES: Parameter[str | None] = Parameter(
    "label_times",
    "Its starts and ends are",
    "clock: as in the recording's time column. elapsed: from its first row. By default whichever fits.",
    str,
    None,
    ("clock", "elapsed"),
)
LABEL_UNIT: Parameter[str | None] = Parameter(
    "label_unit",
    "Their unit",
    "For starts and ends that are plain numbers. By default the one in which they fit the recordings.",
    str,
    None,
    (*SECONDS, "frames"),
)
ALL_RATERS = "all"
RATER: Parameter[str | None] = Parameter(
    "rater",
    "Rater",
    "Where a sheet has several raters. With all, time that they label differently has no label.",
    str,
    None,
)
UNSCORED = Parameter(
    "unscored",
    "Call unscored time",
    "A class for the time between the bouts of a scored recording. By default it has no label.",
    str,
    "",
)
UNSCORED_FIX = SetOption(UNSCORED.key, ("other",), advice="Make unscored time a class with {flag}.")

PARAMETERS: tuple[Parameter[Any], ...] = (WINDOW, HOP, TILE, LABEL_TIMES, LABEL_UNIT, RATER, UNSCORED)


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
