"""Draws one panel, and finds how much room its lettering takes. Lengths are in points."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from klgui.figures.chart import GREY, Axis, Cells, Limits, Panel, Ticks
from klgui.figures.lettering import Lettering, plain
from klgui.figures.marks import draw_mark, write_cells
from klgui.figures.scales import limits_of, scale_of, ticks_of

_TICK, _PAD = 2.5, 2.0
_TALLEST = 540.0  # of a panel's rows, so that it fits on a page


class DrawnPanel:
    """First made, which gives `left`; then `finish`ed, with a `left` that its column shares."""

    def __init__(
        self, figure: Figure, panel: Panel, room: float, letters: Lettering, notes: set[str]
    ) -> None:
        self.axes: Axes = figure.add_axes((0, 0, 1, 1))
        self.panel, self.room, self._letters, self._notes = panel, room, letters, notes
        for mark in panel.marks:
            draw_mark(self.axes, mark, letters)
        self._cells = next((mark for mark in panel.marks if isinstance(mark, Cells)), None)
        for axis, set_scale in ((panel.x, self.axes.set_xscale), (panel.y, self.axes.set_yscale)):
            if axis.scale in ("linear", "log"):
                set_scale(axis.scale)
            else:
                set_scale("function", functions=scale_of(axis))
        self.axes.autoscale_view()
        self._x = limits_of(panel.x, self.axes.get_xlim, False)
        self._y = limits_of(panel.y, self.axes.get_ylim, True)
        self._values = panel.values if panel.y.names else ()
        self.right = max((letters.width(text) + 2 * _PAD for text in self._values), default=0.0)
        self.right = self.right or (letters.size if panel.x.ticks != () and not panel.x.names else 1.0)
        self.height = self._height(0.8 * room)
        self._y_ticks = self._row_names() if panel.y.names else self._ticks(panel.y, self._y, self.height)
        self._y_title = letters.fitted(panel.y.title, self.height + 2 * letters.line, 3)
        self._numbers = max((letters.width(text) + _TICK + _PAD for _, text in self._y_ticks), default=0.0)
        self.left = self._numbers + (letters.height(self._y_title) + _PAD if self._y_title else 1.0)
        self.title = letters.fitted(panel.title or panel.remark, room, 3, bool(panel.title))
        self.top = letters.height(self.title) + (letters.size / 2 if self._y_ticks or self.title else 1.0)
        self.width = self.bottom = 0.0

    def finish(self, left: float) -> None:
        panel, letters, axes = self.panel, self._letters, self.axes
        self.left, self.width = left, max(self.room - left - self.right, letters.size)
        if self._cells:
            self.width = min(self.width, len(panel.x.names) * 9 * letters.size)
        elif panel.to_scale:
            self._keep_scale()
        ticks, turned = self._column_names() if panel.x.names else (self._across(), False)
        sizes = [letters.width(text) if turned else letters.height(text) for _, text in ticks]
        below = max(sizes) + _TICK + _PAD if ticks else 0.0
        middle = left + self.width / 2
        title = letters.fitted(panel.x.title, 2 * min(middle, self.room - middle), 3)
        self.bottom = below + letters.height(title) + _PAD
        font = letters.font()
        for axis, own in ((axes.xaxis, ticks), (axes.yaxis, self._y_ticks)):
            axis.set_ticks([place for place, _ in own], [text for _, text in own], font=font)
            axis.set_ticks([], minor=True)
        axes.tick_params(length=_TICK, width=0.6, pad=_PAD, color=GREY)
        axes.tick_params("x", labelrotation=90 if turned else 0)
        axes.set(xlim=self._x, ylim=self._y)
        self._write(title, (0.5, 0), (0, -below - _PAD), ha="center", va="top")
        self._write(self._y_title, (0, 0.5), (-left, 0), ha="left", va="center", rotation=90, ma="center")
        self._write(self.title, (0, 1), (-left, self.top), bool(panel.title), ha="left", va="top")
        shown = {round(place) for place, _ in self._y_ticks}
        for row, text in enumerate(self._values):
            if row in shown:
                height = 1 - (row + 0.5) / len(panel.values)
                self._write(plain(text), (1, height), (self.right - 1, 0), ha="right", va="center_baseline")
        framed = bool(self._cells)
        for side, on in {"left": self._y_ticks, "bottom": ticks, "top": (), "right": ()}.items():
            axes.spines[side].set(visible=bool(on) or framed, linewidth=0.6, color=GREY)
        if self._cells:
            cell = self.width / len(panel.x.names), self.height / len(panel.y.names)
            if not write_cells(axes, self._cells, *cell, letters):
                self._notes.add("The cells are too small for their numbers.")

    def _write(self, text: str, at: Limits, offset: Limits, bold: bool = False, **how: object) -> None:
        if text:
            font = self._letters.font(bold)
            self.axes.annotate(text, at, offset, "axes fraction", "offset points", font=font, **how)  # type: ignore[arg-type]

    def _height(self, width: float) -> float:
        panel, line = self.panel, self._letters.line
        if panel.lines:
            return panel.lines * line
        if count := len(panel.y.names):
            wraps = max(map(self._letters.width, map(plain, panel.y.names))) > self._name_room
            pitch = (2.2 if wraps else 1.4) * line
            if self._cells:
                pitch = float(np.clip(0.8 * width / len(panel.x.names), 1.1 * line, 2.6 * line))
                pitch = max(pitch, 2.1 * line) if wraps and count <= 20 else pitch
            return min(count * pitch, max(_TALLEST, self.room))
        if panel.to_scale:
            shape = abs((self._y[1] - self._y[0]) / (self._x[1] - self._x[0]))
            bare = panel.y.ticks == ()
            return (self.room if bare else width) * float(np.clip(shape, 0.2 if bare else 0.4, 1.25))
        return max(0.62 * width, 6 * line) if width < 30 * line else 18.6 * line

    def _keep_scale(self) -> None:
        """Widens the shorter range. The ticks that were chosen for the narrower one stay true."""
        unit = max(abs(self._x[1] - self._x[0]) / self.width, abs(self._y[1] - self._y[0]) / self.height)
        self._x, self._y = (
            ((a + b) / 2 - (half := math.copysign(unit * side / 2, b - a)), (a + b) / 2 + half)
            for (a, b), side in ((self._x, self.width), (self._y, self.height))
        )

    @property
    def _name_room(self) -> float:
        return (0.36 if self._cells else 0.45) * self.room

    def _row_names(self) -> Ticks:
        names = self.panel.y.names
        pitch = self.height / len(names)
        most = max(int(pitch / self._letters.line), 1)
        return [(p, self._letters.fitted(names[p], self._name_room, most)) for p in self._some(names, pitch)]

    def _column_names(self) -> tuple[Ticks, bool]:
        """Level if no word has to be broken for it, and otherwise turned."""
        names, letters = [plain(name) for name in self.panel.x.names], self._letters
        pitch = self.width / len(names)
        words = (word for name in names for word in name.replace("/", "/ ").split(" "))
        level = max(map(letters.width, words)) <= pitch - 2 or pitch > 7 * letters.size
        if level and max(map(letters.width, names)) <= 4 * pitch:
            return [(place, letters.fitted(name, pitch - 2, 5)) for place, name in enumerate(names)], False
        most, room = max(int(pitch / letters.line), 1), 12 * letters.size
        return [(p, letters.fitted(names[p], room, most)) for p in self._some(names, pitch)], True

    def _some(self, names: Sequence[str], pitch: float) -> range:
        if (every := math.ceil(0.95 * self._letters.size / pitch)) > 1:
            self._notes.add("Not every name fits.")
        return range(0, len(names), every)

    def _across(self) -> Ticks:
        """Fewer where long numbers would run together."""
        ticks = self._ticks(self.panel.x, self._x, 0.7 * self.width)
        needed = sum(self._letters.width(text) + self._letters.size / 2 for _, text in ticks)
        return ticks[:: max(math.ceil(needed / (self.width + 3 * self._letters.size)), 1)]

    def _ticks(self, axis: Axis, limits: Limits, length: float) -> Ticks:
        most = np.clip(length // (2 * self._letters.line), 3, 7)
        return [(place, plain(text)) for place, text in ticks_of(axis, limits, most)]
