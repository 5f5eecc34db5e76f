"""The colours of classes and of a matrix's cells, the same in the window and in a figure."""

import colorsys

import numpy as np

# Okabe-Ito, with crimson and lime for its vermilion and yellow, which pass for its orange.
_FIRST = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#a3243b", "#94c436", "#7f7f7f")
_RAMP, _RAMP_PLACES = ("#e3b505", "#4daf62", "#23809b", "#663399"), 300  # ever darker, also in grey
NO_CLASS = -1000  # the place of what is like none of the classes
_GOLDEN_TURN = 0.381966
# From slight to grave, by whether the ground is dark. They start as quietly as the blue of a hit does.
_MISTAKES = {
    False: ("#f6dfcc", "#edb58a", "#dd7f3e", "#b04510"),
    True: ("#42322b", "#704b33", "#a86a3a", "#eb9d50"),
}


def ramp_place(step: int, steps: int) -> int:
    """The place in the palette of one of several grades, counted from 0."""
    return -1 - round(_RAMP_PLACES * step / max(steps - 1, 1))


def class_colour(place: int) -> str:
    """For `ClassTree.colour`: Okabe-Ito, then hues a golden angle apart. Below 0 lies the ramp of grades."""
    if place == NO_CLASS:
        return "#b8b8b8"
    if place < 0:
        stops = np.array([list(bytes.fromhex(name[1:])) for name in _RAMP])
        at = np.linspace(0, _RAMP_PLACES, len(stops))
        return "#" + bytes(round(np.interp(-1 - place, at, channel)) for channel in stops.T).hex()
    if place < len(_FIRST):
        return _FIRST[place]
    hue = (0.72 + (place - len(_FIRST)) * _GOLDEN_TURN) % 1.0
    channels = colorsys.hls_to_rgb(hue, (0.36, 0.58, 0.46)[place % 3], (0.55, 0.7)[place % 2])
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def shaded(shades: np.ndarray, ground: str = "#ffffff", good: str = "#2456d6") -> np.ndarray:
    """RGB bytes for shades from -1, the gravest mistake, through 0 to 1, which is all right."""
    dark = sum(bytes.fromhex(ground[1:])) < 384
    stops = np.array([list(bytes.fromhex(name[1:])) for name in (*_MISTAKES[dark][::-1], ground, good)])
    channels = [np.interp(shades, (-1, -0.75, -0.5, -0.25, 0, 1), channel) for channel in stops.T]
    return np.stack(channels, -1).round().astype(np.uint8)
