"""The themed pyqtgraph plot, and an item that draws many lines and areas at little cost."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from klgui.data.dataset import Dimension
from klgui.ui.theme import theme
from klgui.ui.units import units


def faded(colour: QColor | str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def polygon(x: np.ndarray, y: np.ndarray) -> QPolygonF:
    result = pg.functions.create_qpolygonf(len(x))
    points = pg.functions.ndarray_from_qpolygonf(result)
    points[:, 0], points[:, 1] = x, y
    return result


@dataclass(frozen=True, eq=False)
class Curve:
    """A line through points in data units, the area that it encloses, or both."""

    x: np.ndarray
    y: np.ndarray
    line: QColor | None = None
    fill: QColor | None = None
    width: float = 2.0
    style: Qt.PenStyle = Qt.PenStyle.SolidLine
    smooth: bool = True  # upright and level lines are crisper, and far quicker, without antialiasing


class Curves(pg.GraphicsObject):
    """Fills the view and takes no part in automatic ranges: set them with `Plot.set_ranges`."""

    def __init__(self) -> None:
        super().__init__()
        self.curves: Sequence[Curve] = ()
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def set_curves(self, curves: Sequence[Curve]) -> None:
        self.curves = curves
        # An item's own `update` waits for a later turn of the event loop, and costs a second painting.
        if view := self.getViewWidget():
            view.viewport().update(view.mapFromScene(self.sceneBoundingRect()).boundingRect())

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        self.prepareGeometryChange()
        super().viewTransformChanged()

    def paint(self, painter: QPainter, *unused: object) -> None:
        # Drawn in the view's pixels, so that line widths do not follow the data's scale.
        to_view = self.sceneTransform()
        painter.setTransform(to_view.inverted()[0] * painter.transform())
        shapes = [(curve, to_view.map(polygon(curve.x, curve.y))) for curve in self.curves if len(curve.x)]
        painter.setPen(Qt.PenStyle.NoPen)
        for curve, points in shapes:
            if curve.fill is not None:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, curve.smooth)
                painter.setBrush(curve.fill)
                painter.drawPolygon(points)
        for curve, points in shapes:
            if curve.line is not None:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, curve.smooth)
                painter.setPen(QPen(curve.line, curve.width * theme.scale, curve.style))
                painter.drawPolyline(points)


class Plot(pg.PlotWidget):
    """Follows the theme, and has no menu, zoom or pan. `canvas` is a `Curves` that is already in it."""

    def __init__(self, name: str, left_axis: bool = True, bottom_axis: bool = True) -> None:
        super().__init__(background=None, enableMenu=False)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._titles = {"bottom": "", "left": ""}
        self._ranges: tuple[object, ...] = ()
        plot = self.getPlotItem()
        plot.hideButtons()
        plot.showAxis("left", left_axis)
        plot.showAxis("bottom", bottom_axis)
        self.box = plot.getViewBox()
        self.box.setMouseEnabled(False, False)
        self.canvas = Curves()
        plot.addItem(self.canvas, ignoreBounds=True)
        for side in self._titles:
            axis = plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickLength=3, maxTickLevel=1, maxTextLevel=1, tickAlpha=255)
        theme.changed.connect(self._follow_theme)
        self._follow_theme()

    def set_titles(self, bottom: str = "", left: str = "") -> None:
        """What the axes show, with their units, as plain text."""
        if self._titles != {"bottom": bottom, "left": left}:
            self._titles = {"bottom": bottom, "left": left}
            self._follow_theme()

    def show_dimensions(self, *dimensions: Dimension) -> None:
        """Number the bottom axis, and the left one, in the units that these show in."""
        for side, dimension in zip(self._titles, dimensions, strict=False):
            self.getPlotItem().getAxis(side).setScale(units.factor(dimension))

    def set_ranges(self, x: Sequence[float], y: Sequence[float], padding: float = 0.0) -> None:
        """The axes are only laid out again on a real change."""
        if self._ranges != (ranges := (*x, *y, padding)):
            self._ranges = ranges
            self.box.setRange(xRange=tuple(x), yRange=tuple(y), padding=padding)

    def to_data(self, point: QPointF) -> QPointF:
        """From the viewport's pixels, as in a mouse event."""
        return self.box.mapSceneToView(self.viewportTransform().inverted()[0].map(point))

    def to_pixels(self, x: float, y: float) -> QPointF:
        return self.viewportTransform().map(self.box.mapViewToScene(QPointF(x, y)))

    def sizeHint(self) -> QSize:
        return QSize(240, 140)

    def minimumSizeHint(self) -> QSize:
        return QSize(80, 60)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _follow_theme(self) -> None:
        colours, font = theme.colours, theme.font("small")
        self.setBackground(colours.card)
        line = QFontMetrics(font).height()
        for side, title in self._titles.items():
            axis = self.getPlotItem().getAxis(side)
            if axis.isVisible():
                axis.setPen(faded(colours.muted, 0.6))
                axis.setTextPen(colours.muted)
                axis.setTickFont(font)
                axis.label.setFont(font)
                axis.setLabel(html.escape(title), color=colours.muted)
                if side == "bottom":
                    axis.setHeight(line * (2 if title else 1) + 6)
