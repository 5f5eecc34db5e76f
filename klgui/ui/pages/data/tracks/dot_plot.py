"""One value of each sample as a dot, in a row for each class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from klgui.features.batch import evenly
from klgui.figures.chart import INK, Axis, Chart, Dots, Line, Mark, Panel, log_ticks
from klgui.ui.pages.data.tracks.path_canvas import REACH, dots
from klgui.ui.theme import theme
from klgui.ui.widgets.painting import CENTRE, RIGHT, PaintedPlot, Table, block, line, ticks, write
from klgui.ui.widgets.plots import faded

_GOLDEN = 0.6180339887  # its multiples spread evenly
_MOST_DOTS = 600  # drawn in a row; all of them count and can be selected
_LOG_FROM = 200  # the largest value over the one that a tenth lie below


@dataclass(frozen=True, eq=False)
class DotRow:
    name: str
    colour: QColor
    members: np.ndarray  # indices of samples
    values: np.ndarray

    @classmethod
    def of(cls, name: str, colour: QColor, members: np.ndarray, values: np.ndarray) -> DotRow:
        """`values` are those of all samples."""
        members = members[np.isfinite(values[members])]
        return cls(name, colour, members, values[members])

    @cached_property
    def median(self) -> float:
        return float(np.median(self.values))


class DotPlot(PaintedPlot):
    """A click chooses a dot, and a drag those within a box."""

    chosen = Signal(object)  # indices of samples

    def __init__(self) -> None:
        super().__init__("trackNumbers", "Numbers for each track")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._marked = np.empty(0, np.intp)
        self._drag: list[QPointF] = []
        self.set_rows([], "", [])

    def set_rows(self, rows: Sequence[DotRow], title: str, names: Sequence[str]) -> None:
        self.rows, self._title, self._names = rows, title, names
        values = np.concatenate([np.empty(0), *(row.values for row in rows)])
        values = values if len(values) else np.zeros(1)
        self._log = bool(values.min() > 0 and values.max() > _LOG_FROM * np.quantile(values, 0.1))
        low, high = self._along(values).min(), self._along(values).max()
        # Values that differ by rounding alone must not be spread out.
        margin = 0.04 * (high - low) if high - low > 1e-6 * abs(high) else 0.1 * abs(high) or 1.0
        self._ends = low - margin, high + margin
        self.setFixedHeight(len(rows) * self._row_height() + theme.px(34))
        self.update()

    def mark(self, indices: np.ndarray) -> None:
        self._marked = indices
        self.update()

    def points(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """Of a row's dots, in pixels. Each keeps its height whatever else shows."""
        row, height = self.rows[number], self._row_height()
        scatter = row.members * _GOLDEN % 1
        top = number * height + theme.px(17)
        return self._across(self._along(row.values)), top + scatter * (height - theme.px(22))

    def draw(self, painter: QPainter) -> None:
        colours, height = theme.colours, self._row_height()
        bottom = len(self.rows) * height
        for number, row in enumerate(self.rows):
            words = QRectF(0, number * height, self.width(), theme.px(14))
            write(painter, words.adjusted(0, 0, -theme.px(44), 0), row.name, role="small")
            write(painter, words, f"{len(row.values):,}", RIGHT, colours.muted, "small")
            if not len(row.values):
                continue
            x, y = self.points(number)
            marked = np.flatnonzero(np.isin(row.members, self._marked))
            some, marked = evenly(len(x), _MOST_DOTS), marked[evenly(len(marked), _MOST_DOTS)]
            opacity = 0.18 if len(self._marked) else 0.5 if len(x) > 60 else 0.8
            dots(painter, x[some], y[some], faded(row.colour, opacity), theme.px(4))
            dots(painter, x[marked], y[marked], colours.text, theme.px(6))
            dots(painter, x[marked], y[marked], row.colour, theme.px(4))
            middle = self._across(self._along(row.median))
            line(painter, (middle, words.bottom(), middle, words.top() + height - 2), colours.text, 2)
        if self.rows:
            line(painter, (0, bottom + 0.5, self.width(), bottom + 0.5), colours.muted)
            plain = [(value, f"{value:z,g}") for value in ticks(*self._ends, self.width() / theme.px(52))]
            for value, text in log_ticks(*self._ends) if self._log else plain:
                at = self._across(value)
                line(painter, (at, bottom, at, bottom + 3), colours.muted)
                write(
                    painter,
                    QRectF(at - 40, bottom + 3, 80, theme.px(15)),
                    text,
                    CENTRE,
                    colours.muted,
                    "small",
                )
            box = QRectF(0, bottom + theme.px(18), self.width(), theme.px(15))
            write(painter, box, self._title + ", log scale" * self._log, CENTRE, colours.muted, "small")
        if len(self._drag) > 1:
            block(painter, QRectF(*self._drag), faded(colours.accent, 0.15), 0)

    def tip(self, point: QPointF) -> str:
        found = self._nearest(point)
        return f"{self._names[found[0]]}\n{self._title}: {found[1]:.4g}" if found else ""

    def chart(self) -> Chart | None:
        marks: list[Mark] = []
        for place, row in enumerate(self.rows):
            if len(row.values):
                y = place + 0.6 * (row.members * _GOLDEN % 1 - 0.5)
                marks.append(Dots(row.values, y, theme.on_paper(row.colour), size=2.5, opacity=0.6))
                marks.append(Line([row.median] * 2, [place - 0.42, place + 0.42], INK, "Median", width=1.4))
        names = [f"{row.name} (n = {len(row.values):,})" for row in self.rows]
        panel = Panel(
            marks, Axis(self._title, log=self._log), Axis(names=names), lines=min(2.5 * len(names), 50)
        )
        return Chart([panel], f"{self._title} of each sample, by class.") if marks else None

    def table(self) -> Table:
        yield "sample", "class", self._title
        for row in self.rows:
            pairs = zip(row.members.tolist(), row.values.tolist(), strict=True)
            yield from ((self._names[index], row.name, value) for index, value in pairs)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._drag = [event.position()] if event.button() == Qt.MouseButton.LeftButton else []

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self._drag = [self._drag[0], event.position()]
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, []
        self.update()
        if drag and (drag[-1] - drag[0]).manhattanLength() <= REACH:
            self.chosen.emit((self._nearest(drag[0]) or ())[:1])
        elif drag:
            box, height, found = QRectF(*drag).normalized(), self._row_height(), []
            for number, row in enumerate(self.rows):
                if box.top() < (number + 1) * height and box.bottom() >= number * height:
                    x = self.points(number)[0]
                    found += row.members[(x >= box.left()) & (x <= box.right())].tolist()
            self.chosen.emit(found)

    def _nearest(self, point: QPointF) -> tuple[int, float] | None:
        number = int(point.y() // self._row_height())
        if not (0 <= number < len(self.rows) and len(self.rows[number].values)):
            return None
        (x, y), row = self.points(number), self.rows[number]
        gaps = np.hypot(x - point.x(), y - point.y())
        return (int(row.members[gaps.argmin()]), row.values[gaps.argmin()]) if gaps.min() <= REACH else None

    def _row_height(self) -> int:
        return theme.px(40 if len(self.rows) <= 5 else 35)

    def _along(self, values: Any) -> Any:
        return np.log10(values) if self._log else values

    def _across(self, along: Any) -> Any:
        low, high = self._ends
        return 8 + (along - low) / (high - low) * (self.width() - 20)
