"""The playground's plot, on which distributions are dragged, widened and redrawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPolygonF

from klgui.core.palette import class_colour
from klgui.exploration.measures.shapes import CENTRES, EDGES, Shape, drawn, stroked
from klgui.figures.chart import Axis, Chart, Line, Panel, steps
from klgui.ui.theme import ink_on, theme
from klgui.ui.widgets.plots import Curve, Plot, faded

LETTERS = "ABC"
MADE_UP = "Made-up distributions, not data."
_HEADROOM = 1.22
_REACH = 11  # pixels around a handle
_Cursor = Qt.CursorShape


@dataclass
class _Drag:
    place: int
    kind: Literal["centre", "width", "draw"]
    shape: Shape  # when it began
    point: QPointF  # where it began, or where the pencil last was
    heights: np.ndarray


class ShapeCanvas(Plot):
    edited = Signal(int, Shape)
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Distributions")
        self._shapes: Sequence[Shape] = ()
        self._heights: list[np.ndarray] = []
        self._chosen, self._drawing, self._top = 0, False, 1.0
        self._drag: _Drag | None = None
        self.set_titles("Value", "Share in each bin (%)")
        self.getAxis("left").setScale(100)
        self.getPlotItem().layout.setContentsMargins(1, 10, 14, 1)
        theme.changed.connect(self._redraw)

    def show_shapes(self, shapes: Sequence[Shape], chosen: int, drawing: bool) -> None:
        self._shapes, self._chosen, self._drawing = list(shapes), chosen, drawing
        self._redraw()

    def chart(self) -> Chart:
        lines = [
            Line(*steps(EDGES, 100 * shape.histogram()), class_colour(place), LETTERS[place], dashes=place)
            for place, shape in enumerate(self._shapes)
        ]
        panel = Panel(lines, Axis("Value"), Axis("Share in each bin (%)"))
        return Chart([panel], "Made-up distributions.", footnote=MADE_UP)

    def rows(self) -> list[Sequence[Any]]:
        shares = (shape.histogram() for shape in self._shapes)
        header = ["Bin from", "Bin to", *LETTERS[: len(self._shapes)]]
        return [header, *np.column_stack([EDGES[:-1], EDGES[1:], *shares]).tolist()]

    def badge(self, place: int) -> QPointF:
        """Above the highest bin, so that it is on the shape even if that is split."""
        heights = self._heights[place]
        peak = self.to_pixels(
            CENTRES[heights > 0.999 * heights.max()][-1] if heights.any() else 50, heights.max()
        )
        return peak - QPointF(0, theme.px(14))

    def width_handles(self) -> list[QPointF]:
        """Of the chosen shape, a standard deviation beyond each half."""
        shape, heights = self._shapes[self._chosen], self._heights[self._chosen]
        places = shape.centre + np.array([-1, 1]) * (shape.split / 2 + shape.width)
        return [self.to_pixels(x, np.interp(x, CENTRES, heights)) for x in places.clip(1, 99)]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._shapes:
            place, kind = self._target(event.position())
            shape = self._shapes[place]
            self._drag = _Drag(place, kind, shape, self.to_data(event.position()), shape.histogram())
            self.picked.emit(place)
            self.mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        drag, point = self._drag, self.to_data(event.position())
        if drag is None:
            cursors = {"centre": _Cursor.OpenHandCursor, "width": _Cursor.SizeHorCursor}
            kind = self._target(event.position())[1] if self._shapes else ""
            self.viewport().setCursor(cursors.get(kind, _Cursor.CrossCursor))
        elif drag.kind == "draw":
            line = [(p.x(), min(p.y(), self._top)) for p in (drag.point, point)]
            drag.heights, drag.point = stroked(drag.heights, line), point
            self.edited.emit(drag.place, drawn(drag.heights) or drag.shape)
        else:
            moved = point.x() - drag.point.x()
            if drag.kind == "width" and drag.point.x() < drag.shape.centre:
                moved = -moved
            value = getattr(drag.shape, drag.kind) + moved
            self.edited.emit(drag.place, drag.shape.changed(**{drag.kind: value}))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None
        self._redraw()

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(theme.font("small", bold=True))
        half, taken = theme.px(9), list[QRectF]()
        for place in range(len(self._shapes)):
            colour, centre = theme.class_colour(place), self.badge(place)
            box = QRectF(centre.x() - half, centre.y() - half, 2 * half, 2 * half)
            while any(box.intersects(other) for other in taken):
                box.translate(half / 2, 0)
            taken.append(box)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawRoundedRect(box, 4, 4)
            painter.setPen(ink_on(colour))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, LETTERS[place])
        if self._shapes and not self._drawing:
            painter.setPen(QPen(theme.class_colour(self._chosen), 2))
            painter.setBrush(QColor(theme.colours.card))
            corners = [QPointF(x, y) * theme.px(6) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))]
            for handle in self.width_handles():
                painter.drawPolygon(QPolygonF(corners).translated(handle))

    def _target(self, pixel: QPointF) -> tuple[int, Literal["centre", "width", "draw"]]:
        """A handle, else the chosen shape if the pointer is in it, else the tallest one there."""

        def near(handle: QPointF) -> bool:
            return (handle - pixel).manhattanLength() < 1.5 * theme.px(_REACH)

        if self._drawing:
            return self._chosen, "draw"
        if any(map(near, self.width_handles())):
            return self._chosen, "width"
        point, places = self.to_data(pixel), range(len(self._shapes))
        heights = [float(np.interp(point.x(), CENTRES, each)) for each in self._heights]

        def claim(place: int) -> tuple[bool, bool, float, float]:
            inside = place == self._chosen and heights[place] >= point.y()
            distance = abs(self._shapes[place].centre - point.x())
            return near(self.badge(place)), inside, round(heights[place], 4), -distance

        return max(places, key=claim), "centre"

    def _redraw(self) -> None:
        self._heights = [shape.histogram() for shape in self._shapes]
        if self._drag and self._drag.kind == "draw":
            # The line stays under the pencil; it is scaled back to a total of 1 when that lifts.
            self._heights[self._drag.place] = self._drag.heights
        elif self._heights:
            self._top = float(np.ceil(np.max(self._heights) * _HEADROOM * 50) / 50)
        self.set_ranges((EDGES[0], EDGES[-1]), (0, self._top))
        colours = map(theme.class_colour, range(len(self._heights)))
        self.canvas.set_curves(
            [
                Curve(*steps(EDGES, heights), colour, faded(colour, 0.22), smooth=False)
                for heights, colour in zip(self._heights, colours, strict=True)
            ]
        )
        self.viewport().update()
