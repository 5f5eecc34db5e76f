"""The drawing of the classes joined in order of likeness."""

from collections.abc import Iterator, Sequence

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from klgui.exploration.distributions.contrast import MEASURES
from klgui.exploration.distributions.dendrogram import Dendrogram
from klgui.figures.chart import INK, Axis, Chart, Line, Panel
from klgui.ui.pages.explore import wording
from klgui.ui.theme import theme
from klgui.ui.widgets.labels import shortened
from klgui.ui.widgets.plots import polygon

_LEAST_ROW, _MOST_ROW, _SCALE = 16, 44, 24


class DendrogramPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Classes joined by likeness")
        self.dendrogram: Dendrogram | None = None
        self._colours: Sequence[int] = ()
        self._measure = ""

    def draw(self, dendrogram: Dendrogram | None, colours: Sequence[int] = (), measure: str = "") -> None:
        self.dendrogram, self._colours, self._measure = dendrogram, colours, measure
        self.updateGeometry()
        self.update()

    def chart(self) -> Chart | None:
        if (tree := self.dendrogram) is None:
            return None
        measure, names = MEASURES[self._measure], [tree.classes[place] for place in tree.order]
        across = Axis(f"{measure.title} ({measure.unit})", (0, 1.04 * max(tree.heights)))
        lines = [Line(heights, rows, INK, width=0.8) for heights, rows in tree.branches()]
        return Chart([Panel(lines, across, Axis(names=names))], "The classes, joined in order of likeness.")

    def rows(self) -> Iterator[Sequence[object]]:
        yield ["classes", "joined with", self._measure]
        if tree := self.dendrogram:
            names = ["; ".join(tree.classes[place] for place in members) for members in tree.members()]
            for (left, right), height in zip(tree.joins, tree.heights, strict=True):
                yield [names[left], names[right], height]

    def minimumSizeHint(self) -> QSize:
        return QSize(100, theme.px(_LEAST_ROW) * len(self._colours) + theme.px(_SCALE))

    def paintEvent(self, event: QPaintEvent) -> None:
        if (tree := self.dendrogram) is None:
            return
        top, half = theme.px(_SCALE), theme.px(4)
        pitch = min((self.height() - top) / len(tree.order), theme.px(_MOST_ROW))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font("small"))
            metrics = painter.fontMetrics()
            names = min(max(map(metrics.horizontalAdvance, tree.classes)) + 2, int(0.52 * self.width()))
            left, right, tallest = names + 4 * half + 2, self.width() - 4, max(*tree.heights, 1e-12)
            painter.setPen(QColor(theme.colours.muted))
            scale = QRectF(left - 3, 0, right - left + 6, top)
            painter.drawText(scale, "0")
            painter.drawText(scale, Qt.AlignmentFlag.AlignRight, wording.number(tallest))
            painter.fillRect(QRectF(left, top - 7, right - left, 1), QColor(theme.colours.border))
            painter.setPen(QPen(QColor(theme.colours.muted), 1.3))
            for heights, rows in tree.branches():
                x = left + np.array(heights) / tallest * (right - left)
                painter.drawPolyline(polygon(x, top + (np.array(rows) + 0.5) * pitch))
            for row, place in enumerate(tree.order):
                box = QRectF(0, top + row * pitch, names, pitch)
                painter.setPen(QColor(theme.colours.text))
                text = shortened(tree.classes[place], metrics, names)
                painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.class_colour(self._colours[place]))
                painter.drawRoundedRect(
                    QRectF(names + half, box.center().y() - half, 2 * half, 2 * half), 2, 2
                )
