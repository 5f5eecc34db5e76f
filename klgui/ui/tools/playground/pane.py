"""Two distributions to play with, and every measure's response. It needs no data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QGridLayout

from klgui.core.palette import class_colour
from klgui.densities.histogram import SMOOTHING
from klgui.exploration.measures.scenes import SCENES
from klgui.exploration.measures.shapes import CENTRES, EDGES, LIMITS, OBSERVATIONS, Shape, drawn, stroked
from klgui.figures.chart import Area, Axis, Chart, Line, Mark, Panel, Pointer, Table, Text, handle, steps
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Pane
from klgui.ui.theme import theme
from klgui.ui.tools.playground.readout import MADE_UP, Readout
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import AT_TOP, Card, hbox
from klgui.ui.widgets.controls import LabelledSlider, Segmented, button
from klgui.ui.widgets.labels import plain_tip

LETTERS = "ABC"
_HEADROOM = 1.22
_REACH = 11  # pixels around a handle
_DIAMOND = 3  # among the symbols
_Cursor = Qt.CursorShape
_SLIDERS = {"centre": "Position", "width": "Width", "split": "Split in two"}
_SMOOTHINGS = (0, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5)
_HINTS = {
    "move": "Drag a distribution to move it, or a diamond to widen it.",
    "draw": "Drag across the plot to redraw {}.",
}


@dataclass
class _Drag:
    place: int
    kind: Literal["centre", "width", "draw"]
    shape: Shape  # when it began
    point: Pointer  # where it began, or where the pencil last was
    heights: np.ndarray


class ShapeCanvas(ChartView):
    """The plot on which distributions are dragged, widened and redrawn."""

    edited = Signal(int, Shape)
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Distributions")
        self._shapes: Sequence[Shape] = ()
        self._heights: list[np.ndarray] = []
        self._chosen, self._drawing, self._top = 0, False, 1.0
        self._drag: _Drag | None = None
        self.dragged.connect(self._follow)
        self.released.connect(self._let_go)

    def show_shapes(self, shapes: Sequence[Shape], chosen: int, drawing: bool) -> None:
        self._shapes, self._chosen, self._drawing = list(shapes), chosen, drawing
        self._redraw()

    def cursor_at(self, pixel: QPointF, pointer: Pointer) -> Qt.CursorShape:
        cursors = {"centre": _Cursor.OpenHandCursor, "width": _Cursor.SizeHorCursor}
        return cursors.get(self._target(pointer)[1], _Cursor.CrossCursor)

    def width_handles(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the chosen shape, a standard deviation beyond each half: their x and y."""
        shape, heights = self._shapes[self._chosen], self._heights[self._chosen]
        x = (shape.centre + np.array([-1, 1]) * (shape.split / 2 + shape.width)).clip(1, 99)
        return x, 100 * np.interp(x, CENTRES, heights)

    def _peak(self, place: int) -> tuple[float, float]:
        """The highest bin, so that a badge is on the shape even if that is split."""
        heights = self._heights[place]
        return CENTRES[heights > 0.999 * heights.max()][-1] if heights.any() else 50, 100 * heights.max()

    def _follow(self, point: Pointer, pressed: bool) -> None:
        if pressed:
            place, kind = self._target(point)
            self._drag = _Drag(place, kind, self._shapes[place], point, self._shapes[place].histogram())
            self.picked.emit(place)
        drag = self._drag
        assert drag
        if drag.kind == "draw":
            line = [(p.x, min(p.y / 100, self._top)) for p in (drag.point, point)]
            drag.heights, drag.point = stroked(drag.heights, line), point
            self.edited.emit(drag.place, drawn(drag.heights) or drag.shape)
        else:
            moved = point.x - drag.point.x
            if drag.kind == "width" and drag.point.x < drag.shape.centre:
                moved = -moved
            value = getattr(drag.shape, drag.kind) + moved
            self.edited.emit(drag.place, drag.shape.changed(**{drag.kind: value}))

    def _let_go(self) -> None:
        self._drag = None
        self._redraw()

    def _target(self, point: Pointer) -> tuple[int, Literal["centre", "width", "draw"]]:
        """A handle, else the chosen shape if the pointer is in it, else the tallest one there."""

        def near(spot: QPointF) -> bool:
            return (spot - self.to_pixels(point.x, point.y)).manhattanLength() < 1.5 * theme.px(_REACH)

        if self._drawing:
            return self._chosen, "draw"
        if any(map(near, map(self.to_pixels, *self.width_handles()))):
            return self._chosen, "width"
        heights = [float(np.interp(point.x, CENTRES, each)) for each in self._heights]

        def claim(place: int) -> tuple[bool, bool, float, float]:
            inside = place == self._chosen and heights[place] >= point.y / 100
            distance = abs(self._shapes[place].centre - point.x)
            badge = self.to_pixels(*self._peak(place)) - QPointF(0, theme.px(14))
            return near(badge), inside, round(heights[place], 4), -distance

        return max(range(len(self._shapes)), key=claim), "centre"

    def _redraw(self) -> None:
        self._heights = [shape.histogram() for shape in self._shapes]
        if self._drag and self._drag.kind == "draw":
            # The line stays under the pencil; it is scaled back to a total of 1 when that lifts.
            self._heights[self._drag.place] = self._drag.heights
        elif self._heights:
            self._top = float(np.ceil(np.max(self._heights) * _HEADROOM * 50) / 50)
        marks, aids = list[Mark](), list[Mark]()
        for place, heights in enumerate(self._heights):
            (x, y), colour = steps(EDGES, 100 * heights), class_colour(place)
            marks.append(Area(x, 0 * y, y, colour, square=True))
            marks.append(Line(x, y, colour, LETTERS[place], print_dashes=place, square=True))
            aids.append(Text(*self._peak(place), LETTERS[place], colour, "badge"))
        aids += [] if self._drawing else handle(*self.width_handles(), class_colour(self._chosen), _DIAMOND)
        axes = Axis("Value", (EDGES[0], EDGES[-1])), Axis("Share in each bin (%)", (0, 100 * self._top))
        panel = Panel(marks, *axes, aids=aids)
        self.show_chart(Chart([panel], MADE_UP, table=self._table, drag="point"))

    def _table(self) -> Table:
        yield "Bin from", "Bin to", *LETTERS[: len(self._shapes)]
        heights = (shape.histogram() for shape in self._shapes)
        yield from np.column_stack([EDGES[:-1], EDGES[1:], *heights]).tolist()


class Playground(Pane):
    needs_data = False

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.shapes: list[Shape] = []
        self.scene = Segmented({key: scene.title for key, scene in SCENES.items()}, "Scene", self._load_scene)
        self.canvas, self.readout = ShapeCanvas(), Readout(context.jobs)
        self.side_choice = Segmented({}, "Distribution to change")
        self.tool = Segmented({"move": "Move", "draw": "Redraw"}, "Tool")
        self.reset_button = button("Reset", self._load_scene, "link", "Back to how the scene began")
        self.sliders = {
            key: LabelledSlider(title, *LIMITS[key], LIMITS[key][0], 0.5) for key, title in _SLIDERS.items()
        }
        self.smoothing = LabelledSlider(SMOOTHING.title, 0, len(_SMOOTHINGS) - 1, 0, 1, _smoothing_caption)
        tip = f"{SMOOTHING.help} Each shape stands for {OBSERVATIONS:,} observations."
        self.smoothing.setToolTip(plain_tip(tip))
        sliders = QGridLayout()
        sliders.setHorizontalSpacing(20)
        for place, slider in enumerate([*self.sliders.values(), self.smoothing]):
            sliders.addWidget(slider, place // 2, place % 2)
            sliders.setColumnStretch(place % 2, 1)
        tools = [self.side_choice, self.tool, self.reset_button]
        self._card = Card("Shapes", header=tools, body=[(self.canvas, 1), sliders])
        self.body.add(self.scene, (hbox((self._card, 1), (self.readout, 1), spacing=12), 1))

        self.canvas.edited.connect(self._set_shape)
        self.canvas.picked.connect(self._pick)
        self.readout.shift_chosen.connect(self._shift)
        self.readout.estimated.connect(self.heading.finding.setText)
        for key, slider in self.sliders.items():
            slider.changed.connect(partial(self._slid, key))
        controls = self.side_choice, self.tool, self.smoothing, self.readout.which
        self.follow(*(control.changed for control in controls))
        self._load_scene()

    def refresh(self) -> None:
        scene, place = SCENES[self.scene.value()], self._chosen()
        smoothing = _SMOOTHINGS[int(self.smoothing.value())]
        if scene.shows != "approximations" or not self.readout.view.chart:
            self.heading.set(scene.finding(self.shapes, smoothing), scene.lesson)
        self._card.set_title("Shapes", _HINTS[self.tool.value()].format(LETTERS[place]))
        for key, slider in self.sliders.items():
            slider.set_value(getattr(self.shapes[place], key))
        self.canvas.show_shapes(self.shapes, place, self.tool.value() == "draw")
        self.readout.show_shapes(self.shapes, smoothing)

    def hidden(self) -> None:
        self.readout.stop()
        self.invalidate()

    def _load_scene(self) -> None:
        scene = SCENES[self.scene.value()]
        self.shapes = list(scene.shapes)
        self.side_choice.set_options({letter: letter for letter in LETTERS[: len(self.shapes)]}, "B")
        self.tool.set_value("move")
        self.smoothing.set_value(0)
        # Approximations compare bell curves themselves, with no bins to draw on or to smooth.
        for control in (self.tool, self.smoothing):
            control.setVisible(scene.shows != "approximations")
        self.readout.show_scene(scene)
        self.invalidate()

    def _chosen(self) -> int:
        return LETTERS.index(self.side_choice.value())

    def _pick(self, place: int) -> None:
        self.side_choice.set_value(LETTERS[place])
        self.invalidate()

    def _set_shape(self, place: int, shape: Shape) -> None:
        self.shapes[place] = shape
        self.invalidate()

    def _slid(self, key: str, value: float) -> None:
        self._set_shape(self._chosen(), self.shapes[self._chosen()].changed(**{key: value}))

    def _shift(self, shift: float) -> None:
        self._pick(1)
        self._slid("centre", self.shapes[0].centre + shift)


def show_playground(context: AppContext) -> None:
    """In place of the current step, where presentation mode cannot hide it."""
    page = Playground(context)
    page.body.setContentsMargins(20, 14, 20, 16)
    close = button("Close", lambda: context.navigator.go(context.navigator.step))
    page.heading.row.addWidget(close, 0, AT_TOP)
    context.navigator.cover(page)


def _smoothing_caption(place: float) -> str:
    return f"{_SMOOTHINGS[int(place)]:g} per bin" if place else "none"
