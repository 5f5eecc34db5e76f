"""The import settings of images."""

from typing import Any

from klgui.core.limits import MAX_IMAGE_SIDE
from klgui.core.parameters import Parameter, Settings, Value
from klgui.data.images.channels import CHANNEL_RANGES
from klgui.data.settings import number_setting, text_setting

DEFAULT_SIDE = 256
RGB = ("red", "green", "blue")

COLOUR = text_setting(
    "colour",
    "Colour",
    "Use brightness alone, or colour too. By default, colour if the images have it.",
    ("grey", "colour"),
)
SIZE = number_setting(
    "size",
    "Image size",
    f"The longest side after resizing. By default, images keep their size up to {DEFAULT_SIDE} pixels.",
    int,
    (1, MAX_IMAGE_SIDE),
    "px",
)
INTEGER_RANGE = text_setting(
    "integer_range",
    "16-bit black and white",
    "The values of black and white in 16- and 32-bit images, such as 0:4095. By default, from the data.",
)
FLOAT_RANGE = text_setting(
    "float_range",
    "Floating-point black and white",
    "The values of black and white in floating-point images, such as 0:1. By default, from the data.",
)

PROJECTION = Parameter(
    "projection",
    "Slices in depth",
    "A z-stack becomes one image by each pixel's greatest value, by its mean, or by the middle slice.",
    "max",
    ("max", "mean", "middle"),
)
MASKS = text_setting(
    "masks",
    "Masks show",
    "parts: an object whose parts are measured. limit: the same, and nothing outside it counts. regions: "
    "objects that are samples. where: the true place of a defect. none: they are images like the others.",
    ("parts", "limit", "regions", "where", "none"),
)
PARTS = text_setting(
    "parts", "Names of the parts", "Of a mask, the outermost first, such as cytoplasm,nucleus."
)
EVEN_OUT = text_setting(
    "even_out",
    "Even out",
    "exposure gives all images one brightness. stain gives them a white ground and one depth of colour.",
    ("exposure", "stain"),
)
BOXES = text_setting(
    "boxes", "Boxes are", "Each annotated box is a sample, or the whole images are.", ("samples", "ignore")
)

_VALUES = (COLOUR, SIZE, INTEGER_RANGE, FLOAT_RANGE, CHANNEL_RANGES, PROJECTION, EVEN_OUT)
PARAMETERS: tuple[Parameter[Any], ...] = (*_VALUES, MASKS, PARTS, BOXES)


def resolved_settings(settings: Settings, has_colour: bool) -> dict[str, Value]:
    chosen: dict[str, Value] = {COLOUR.key: COLOUR.read(settings) or ("colour" if has_colour else "grey")}
    return chosen | {one.key: value for one in (SIZE, EVEN_OUT) if (value := one.read(settings))}
