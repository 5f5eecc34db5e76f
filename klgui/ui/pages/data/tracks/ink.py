"""A colour for each sample, by its class or by a field, and the key to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from klgui.core.palette import class_colour
from klgui.data.dataset import Dataset
from klgui.figures.chart import GREY
from klgui.ui.theme import blend, faded, theme
from klgui.ui.widgets.labels import LEFT
from klgui.ui.widgets.painting import annotate, block, swatch, width_of

_MOST_IN_KEY = 10
_SHADES = 16


@dataclass(frozen=True, eq=False)
class Ink:
    palette: Sequence[str]
    places: np.ndarray  # in the palette, by a sample's index
    names: Sequence[str] = ()  # of the palette's colours, for a legend
    graded: bool = False

    @classmethod
    def of(cls, dataset: Dataset, field: str) -> "Ink":
        """By class if `field` is empty. Many numbers get shades from blue to orange, in their order."""
        if not field:
            leaves = dataset.tree.leaves()
            places = {label: place for place, leaf in enumerate(leaves) for label in leaf.labels}
            own = np.array([places.get(sample.label, len(leaves)) for sample in dataset.samples])
            palette = [*(class_colour(leaf.colour) for leaf in leaves), GREY]
            return cls(palette, own, [*(leaf.name for leaf in leaves), "no label"])
        values = dataset.fields[field]
        if graded := len(values) > _MOST_IN_KEY and all(map(_is_number, values)):
            values = sorted(values, key=float)
            shades = min(_SHADES, len(values))
            places = {value: rank * shades // len(values) for rank, value in enumerate(values)}
            parts = [[value for value in values if places[value] == shade] for shade in range(shades)]
            values = [part[0] if len(part) == 1 else f"{part[0]} to {part[-1]}" for part in parts]
            ends = class_colour(0), class_colour(1)
            palette = [blend(*ends, shade / (shades - 1)).name() for shade in range(shades)]
        else:
            places = {value: place for place, value in enumerate(values)}
            palette = [class_colour(place) for place in range(len(values))]
        own = np.array([places.get(sample.fields.get(field, ""), len(values)) for sample in dataset.samples])
        return cls([*palette, GREY], own, [*values, "no value"], graded)

    def draw_key(self, painter: QPainter, right: float, used: list[int]) -> None:
        """Of the colours that are `used`, in the top right corner."""
        listed = used[:: -(-len(used) // 6)] if self.graded else used[:_MOST_IN_KEY]
        listed += used[-1:] if self.graded and listed[-1] != used[-1] else []
        rest = 0 if self.graded else len(used) - len(listed)
        more = [f"and {rest:,} more"] * bool(rest)
        texts, row = [*(self.names[place] for place in listed), *more], theme.px(16)
        width = min(width_of(texts, "small"), theme.px(150)) + 24
        block(painter, QRectF(right - width, 0, width, row * len(texts) + 6), faded(theme.colours.card, 0.85))
        for number, text in enumerate(texts):
            box = QRectF(right - width + 19, 3 + number * row, width - 23, row)
            annotate(painter, box, text, LEFT)
            if number < len(listed):
                colour = theme.colour(self.palette[listed[number]])
                swatch(painter, QPointF(box.left() - 9, box.center().y()), colour)


def _is_number(text: str) -> bool:
    try:
        return bool(np.isfinite(float(text)))
    except ValueError:
        return False
