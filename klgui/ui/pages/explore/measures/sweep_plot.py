"""Curves of accuracy with their bands, each named at its end."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QHelpEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip

from klgui.core.palette import class_colour
from klgui.evaluation.methods import METHODS
from klgui.exploration.explanations.leaderboard import score_text
from klgui.exploration.measures.sweeps import AXES, TRAINING, Point, SweepAxis
from klgui.features.occlusion import OCCLUSION
from klgui.figures.chart import GREY, Area, Axis, Dots, Line, Mark, Panel
from klgui.ui.theme import theme
from klgui.ui.widgets.labels import plain_tip
from klgui.ui.widgets.plots import Curve, Plot, faded

_Align = Qt.AlignmentFlag


class SweepPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Accuracy against a setting")
        self.lines: dict[str, list[Point]] = {}
        self._axis, self._values = AXES[TRAINING], tuple[float, ...]()
        self._chance, self._note = 0.0, ""
        theme.changed.connect(self._redraw)

    def show_curves(
        self,
        axis: SweepAxis,
        values: tuple[float, ...],
        methods: Sequence[str],
        points: Sequence[Point],
        chance: float,
        note: str,
    ) -> None:
        """`note` stands in the middle until there is a point."""
        self._axis, self._values, self._chance, self._note = axis, values, chance, "" if points else note
        self.lines = {method: [point for point in points if point.method == method] for method in methods}
        self._redraw()

    def panel(self) -> Panel:
        style = ".0%" if self._axis.key == OCCLUSION.key else "g"
        ticks = [(self._across(value), format(value, style)) for value in self._values]
        marks: list[Mark] = []
        for place, line in enumerate(self.lines.values()):
            if line:
                colour, x = class_colour(place), [self._across(point.value) for point in line]
                score, low, high = 100 * np.array([(point.score, point.low, point.high) for point in line]).T
                marks += [Area(x, low, high, colour), Line(x, score, colour, _name(line[-1]), dashes=place)]
                marks += [] if line[0].constant else [Dots(x, score, colour, symbol=place)]
        marks.append(Line([ticks[0][0], ticks[-1][0]], [100 * self._chance] * 2, GREY, "Chance", width=0.6))
        return Panel(marks, Axis(self._axis.label, ticks=ticks), Axis("Balanced accuracy (%)"))

    def pixel_of(self, point: Point) -> QPointF:
        return self.to_pixels(self._across(point.value), point.score)

    def tip(self, pixel: QPointF) -> str:
        """Every method at the value nearest the pointer."""
        if not self._values:
            return ""
        value = min(self._values, key=lambda v: abs(self._across(v) - self.to_data(pixel).x()))
        points = sorted(
            (p for line in self.lines.values() for p in line if p.value == value), key=_best_first
        )
        rows = (
            f"{METHODS[p.method].title}: {score_text(p.score)} ({p.low:.0%} to {p.high:.0%})" for p in points
        )
        return "\n".join([f"With {self._axis.caption(value)}", *rows])

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tip(self.tip(QPointF(event.pos()))), self)
            return True
        return super().viewportEvent(event)

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(theme.font("muted"))
        painter.setPen(QColor(theme.colours.muted))
        area = self.box.sceneBoundingRect()
        painter.drawText(area, _Align.AlignCenter, self._note)
        ends = [(self.to_pixels(0, self._chance).y(), "guessing", QColor(theme.colours.muted))]
        for place, line in enumerate(self.lines.values()):
            colour = theme.class_colour(place)
            painter.setPen(QPen(QColor(theme.colours.card), 1.2))
            painter.setBrush(colour)
            for point in line:
                if not point.constant:
                    painter.drawEllipse(self.pixel_of(point), theme.px(4), theme.px(4))
            if line:
                ends.append((self.pixel_of(line[-1]).y(), _name(line[-1]), colour))
        ends.sort(key=lambda end: end[0])
        pitch = min(painter.fontMetrics().height() + 1, area.height() / len(ends))
        places = _spread([end[0] for end in ends], pitch, area.top() + pitch / 2, area.bottom())
        for (level, name, colour), middle in zip(ends, places, strict=True):
            painter.setPen(QPen(colour, 2))
            painter.drawLine(QPointF(area.right() + 2, level), QPointF(area.right() + 14, middle))
            painter.setPen(QColor(theme.colours.text))
            painter.drawText(QRectF(area.right() + 18, middle - 20, 600, 40), _Align.AlignVCenter, name)

    def _across(self, value: float) -> float:
        return float(np.log2(value)) if self._axis.doubling else value

    def _redraw(self) -> None:
        places = [self._across(value) for value in self._values] or [0.0, 1.0]
        # Room for the end ticks' captions, which the axis drops if they reach past it.
        margin = 0.05 * (places[-1] - places[0]) or 0.5
        ends = places[0] - margin, places[-1] + margin
        bounds = [end for line in self.lines.values() for point in line for end in (point.low, point.high)]
        tenths = range(
            int(10 * min([self._chance, *bounds]) - 0.2), math.ceil(10 * max(bounds, default=1)) + 1
        )
        self.set_ranges(ends, (tenths[0] / 10, max(tenths[-1] / 10, self._chance) + 0.01))
        self.getAxis("left").setTicks([[(tenth / 10, f"{10 * tenth}") for tenth in tenths]])
        self.set_titles(self._axis.label, "Balanced accuracy (%)")
        style = ".0%" if self._axis.key == OCCLUSION.key else "g"
        self.getAxis("bottom").setTicks([[(self._across(v), format(v, style)) for v in self._values]])
        names = ["guessing", *(_name(line[-1]) for line in self.lines.values() if line)]
        longest = max(map(QFontMetrics(theme.font("muted")).horizontalAdvance, names))
        self.getPlotItem().layout.setContentsMargins(1, 6, longest + 24, 1)
        border, muted = QColor(theme.colours.border), QColor(theme.colours.muted)
        curves = [_level(ends, tenth / 10, border, Qt.PenStyle.SolidLine) for tenth in tenths[1:]]
        curves.append(_level(ends, self._chance, muted, Qt.PenStyle.DashLine))
        for place, line in enumerate(self.lines.values()):
            if line:
                colour, x = theme.class_colour(place), np.array([self._across(p.value) for p in line])
                score, low, high = np.array([(p.score, p.low, p.high) for p in line]).T
                dashes = Qt.PenStyle.DashLine if line[0].constant else Qt.PenStyle.SolidLine
                curves.append(Curve(np.r_[x, x[::-1]], np.r_[low, high[::-1]], fill=faded(colour, 0.15)))
                curves.append(Curve(x, score, colour, style=dashes))
        self.canvas.set_curves(curves)
        self.viewport().update()


def _best_first(point: Point) -> float:
    return -point.score


def _name(point: Point) -> str:
    return METHODS[point.method].title + (" (unaffected)" if point.constant else "")


def _level(ends: tuple[float, float], height: float, colour: QColor, style: Qt.PenStyle) -> Curve:
    return Curve(np.array(ends), np.full(2, height), colour, width=1, style=style, smooth=False)


def _spread(wanted: Sequence[float], pitch: float, first: float, last: float) -> list[float]:
    """Rising places near those wanted, at least `pitch` apart."""
    offsets = pitch * np.arange(len(wanted))
    pushed = np.maximum.accumulate(np.maximum(np.array(wanted) - offsets, first))
    return (np.minimum(pushed, last - offsets[-1]) + offsets).tolist()
