"""The colours of classes, the same in the window and in a report."""

import colorsys

_OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9b800", "#7f7f7f")
_GOLDEN_TURN = 0.381966


def class_colour(place: int) -> str:
    """For `ClassTree.colour`: Okabe-Ito, then hues a golden angle apart at three lightnesses."""
    if place < len(_OKABE_ITO):
        return _OKABE_ITO[place]
    hue = (0.72 + (place - len(_OKABE_ITO)) * _GOLDEN_TURN) % 1.0
    channels = colorsys.hls_to_rgb(hue, (0.36, 0.58, 0.46)[place % 3], (0.55, 0.7)[place % 2])
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
