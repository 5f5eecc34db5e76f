"""The points of the sample map, with a thumbnail under the pointer and a lasso."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from klgui.core.palette import class_colour
from klgui.data.dataset import Dataset
from klgui.exploration.distributions.sample_map import SampleMap
from klgui.figures.chart import GREY, Axis, Chart, Dots, Panel
from klgui.ui.jobs import Jobs
from klgui.ui.theme import theme
from klgui.ui.widgets.plots import Curve, Plot, faded
from klgui.ui.widgets.thumbnails import Thumbnails

_SYMBOLS = ("o", "t1", "s", "d", "t", "p", "star")
_REACH = 12  # pixels from the pointer to a point
_MOST_NAMES = 24


class SamplePreview(QWidget):
    """The thumbnail and name of one sample."""

    def __init__(self, jobs: Jobs, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.sample: tuple[Dataset, int] | None = None
        self.thumbnails = Thumbnails(jobs, self)
        self.thumbnails.ready.connect(self.update)
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.sample is None:
            return
        (dataset, index), line = self.sample, theme.px(15)
        target = dataset.targets[index]
        leaf = dataset.tree.find(dataset.classes[target]) if target >= 0 else None
        colour = theme.class_colour(leaf.colour) if leaf else QColor(theme.colours.muted)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.colours.muted))
            painter.setBrush(QColor(theme.colours.card))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            box = QRectF(self.rect()).adjusted(6, 6, -6, -2 * line - 8)
            self.thumbnails.paint(painter, box, dataset, index, colour)
            painter.setPen(QColor(theme.colours.text))
            for row, text in enumerate((leaf.name if leaf else "no value", dataset.samples[index].name)):
                painter.setFont(theme.font("small", bold=not row))
                text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideLeft, int(box.width()))
                words = QRectF(box.left(), box.bottom() + 3 + row * line, box.width(), line)
                painter.drawText(words, Qt.AlignmentFlag.AlignCenter, text)


class MapPlot(Plot):
    chosen = Signal(object)  # the indices of samples

    def __init__(self, jobs: Jobs) -> None:
        super().__init__("Map of samples", left_axis=False, bottom_axis=False)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.box.setAspectLocked(True)
        self.peek = SamplePreview(jobs, self)
        self._points = pg.ScatterPlotItem(pen=None)
        self.addItem(self._points)
        self.canvas.setZValue(10)
        self._shown: tuple[SampleMap, Dataset] | None = None
        self._names: list[tuple[str, QPointF, QColor]] = []
        self._outline: list[QPointF] = []

    def draw(self, placed: SampleMap, dataset: Dataset) -> None:
        is_new = self._shown is None or self._shown[0] is not placed
        self._shown, self._names = (placed, dataset), []
        leaves, targets = (
            [leaf for leaf in dataset.tree.leaves() if leaf.enabled],
            dataset.targets[placed.members],
        )
        # The last colour and symbol are for samples with no value, whose target is -1.
        colours = [*(theme.class_colour(leaf.colour) for leaf in leaves), QColor(theme.colours.muted)]
        brushes = np.array([QBrush(faded(colour, 0.75)) for colour in colours])
        symbols = np.array([*(_SYMBOLS[leaf.colour % len(_SYMBOLS)] for leaf in leaves), "x"], object)
        size = theme.px(10 if len(targets) < 400 else 7 if len(targets) < 3000 else 5)
        self._points.setData(*placed.points.T, brush=brushes[targets], symbol=symbols[targets], size=size)
        for place in np.unique(targets[targets >= 0]) if len(leaves) <= _MOST_NAMES else ():
            centre = np.median(placed.points[targets == place], axis=0)
            self._names.append((leaves[place].name, QPointF(*centre), colours[place]))
        if is_new:
            self.clear_lasso()
            self._show_all()

    def chart(self) -> Chart | None:
        if self._shown is None:
            return None
        (placed, dataset), marks = self._shown, []
        leaves, targets = dataset.tree.active().leaves(), dataset.targets[placed.members]
        for place in np.unique(targets).tolist():
            (x, y), leaf = placed.points[targets == place].T, leaves[place] if place >= 0 else None
            label = f"{leaf.name if leaf else 'no value'} (n = {len(x):,})"
            colour, symbol = (class_colour(leaf.colour), leaf.colour) if leaf else (GREY, 0)
            marks.append(
                Dots(x, y, colour, label, symbol=symbol, size=4 if len(targets) < 400 else 2.5, opacity=0.75)
            )
        panel = Panel(marks, Axis("First scaling axis (no unit)"), Axis("Second axis"), to_scale=True)
        caption = (
            "Samples placed by classical scaling of their divergences, so that near points are alike. "
            f"The plane keeps {placed.kept:.0%} of the differences."
        )
        return Chart([panel], caption, wide=len(leaves) > 8)

    def forget(self) -> None:
        self._shown, self._names, self.peek.sample = None, [], None
        self._points.clear()
        self.peek.thumbnails.clear()
        self.peek.hide()
        self.clear_lasso()

    def clear_lasso(self) -> None:
        self._outline = []
        self.canvas.set_curves([])

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        """Each class's name near its middle, stepping aside from the names before it."""
        painter.setFont(theme.font("small", bold=True))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        taken: list[QRectF] = []
        for name, centre, colour in self._names:
            text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, theme.px(150))
            box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 10, theme.px(16))
            box.moveCenter(self.box.mapViewToScene(centre))
            if not self.sceneRect().contains(box.center()):
                continue
            box.moveLeft(min(max(box.left(), 1), self.width() - box.width() - 1))
            tries = (box.translated(0, step * (box.height() + 2)) for step in (0, -1, 1, -2, 2))
            if free := next((t for t in tries if not any(t.intersects(other) for other in taken)), None):
                taken.append(free)
                painter.setPen(colour)
                painter.setBrush(faded(theme.colours.card, 0.85))
                painter.drawRoundedRect(free, 4, 4)
                painter.setPen(QColor(theme.colours.text))
                painter.drawText(free, Qt.AlignmentFlag.AlignCenter, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._outline = [event.position()] if event.button() == Qt.MouseButton.LeftButton else []

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._outline:
            self._outline.append(event.position())
            x, y = self._in_data([*self._outline, self._outline[0]]).T
            accent = theme.colours.accent
            self.canvas.set_curves(
                [Curve(x, y, QColor(accent), faded(accent, 0.1), 1.4, Qt.PenStyle.DashLine)]
            )
        index = None if self._outline else self._sample_at(event.position())
        self.peek.setVisible(index is not None)
        if index is not None and self._shown:
            self.peek.sample = self._shown[1], index
            width, height, x, y = (
                theme.px(132),
                theme.px(150),
                int(event.position().x()),
                int(event.position().y()),
            )
            left = x + 14 if x + 14 + width < self.width() else x - 14 - width
            self.peek.setGeometry(left, max(min(y + 14, self.height() - height), 0), width, height)
            self.peek.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        outline, self._outline = self._outline, []
        if not outline or self._shown is None:
            return
        if max((point - outline[0]).manhattanLength() for point in outline) > _REACH:
            self.chosen.emit(self._shown[0].enclosed(self._in_data(outline)))
        elif (index := self._sample_at(event.position())) is not None:
            self.clear_lasso()
            self.chosen.emit(np.array([index]))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._show_all()

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = 0.998 ** event.angleDelta().y()
        self.box.scaleBy((factor, factor), self.to_data(event.position()))
        self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        self.peek.hide()

    def _show_all(self) -> None:
        if self._shown:
            points = self._shown[0].points
            margin = 0.05 * float(np.ptp(points, axis=0).max()) or 1.0
            (left, bottom), (right, top) = points.min(0) - margin, points.max(0) + margin
            self.box.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)
            self.viewport().update()

    def _in_data(self, pixels: list[QPointF]) -> np.ndarray:
        return np.array([(point.x(), point.y()) for point in map(self.to_data, pixels)])

    def _sample_at(self, pixel: QPointF) -> int | None:
        if self._shown is None:
            return None
        placed = self._shown[0]
        place = placed.nearest(*self._in_data([pixel])[0])
        near = (self.to_pixels(*placed.points[place]) - pixel).manhattanLength() <= _REACH
        return int(placed.members[place]) if near else None
