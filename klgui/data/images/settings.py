"""The import settings of images."""

from typing import Any

from klgui.core.limits import MAX_IMAGE_SIDE
from klgui.core.parameters import Parameter, Settings, Value

DEFAULT_SIDE = 256

COLOUR: Parameter[str | None] = Parameter(
    "colour",
    "Colour",
    "Use brightness alone, or colour too. By default, colour if the images have it.",
    str,
    None,
    ("grey", "colour"),
)
SIZE: Parameter[int | None] = Parameter(
    "size",
    "Image size",
    f"The longest side after resizing. By default, images keep their size up to {DEFAULT_SIDE} pixels.",
    int,
    None,
    minimum=1,
    maximum=MAX_IMAGE_SIDE,
    unit="px",
)
INTEGER_RANGE: Parameter[str | None] = Parameter(
    "integer_range",
    "16-bit black and white",
    "The values of black and white in 16- and 32-bit images, such as 0:4095. By default, from the data.",
    str,
    None,
)
FLOAT_RANGE: Parameter[str | None] = Parameter(
    "float_range",
    "Floating-point black and white",
    "The values of black and white in floating-point images, such as 0:1. By default, from the data.",
    str,
    None,
)

PARAMETERS: tuple[Parameter[Any], ...] = (COLOUR, SIZE, INTEGER_RANGE, FLOAT_RANGE)


def resolved_settings(settings: Settings, has_colour: bool) -> dict[str, Value]:
    chosen: dict[str, Value] = {COLOUR.key: COLOUR.read(settings) or ("colour" if has_colour else "grey")}
    if (size := SIZE.read(settings)) is not None:
        chosen[SIZE.key] = size
    return chosen
