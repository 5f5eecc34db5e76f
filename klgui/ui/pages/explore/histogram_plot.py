"""A and B overlaid in one dimension, and below them the strip that says where their divergence comes from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from klgui.exploration.distributions.contrast import Contrast
from klgui.exploration.distributions.observed import Observed
from klgui.figures.chart import steps
from klgui.ui.pages.explore.wording import axis_unit
from klgui.ui.theme import theme
from klgui.ui.widgets.labels import plain_tip
from klgui.ui.widgets.plots import Curve, Plot, faded, polygon

_MARGIN = 0.055  # of the range, at each end: room for the overflow, and for the outer ticks' numbers
_HEADROOM = 1.16  # for the letters above the peaks
_DRAG_FROM = 4


@dataclass(frozen=True, eq=False)
class Layers:
    """What is drawn besides A and B."""

    classes: Observed | None = None
    class_colours: Sequence[QColor] = ()
    fits: Sequence[tuple[np.ndarray, np.ndarray]] = ()  # values and shares, for A and B
    magnified: bool = False
    span: tuple[float, float] | None = None


class HistogramPlot(Plot):
    span_chosen = Signal(float, float)

    def __init__(self, tip: Callable[[int], str]) -> None:
        super().__init__("Histograms of A and B", left_axis=False)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._tip = tip
        self._edges = np.array([0.0, 1.0])
        self._curves: list[Curve] = []
        self._letters: list[tuple[str, float, float, QColor]] = []
        self._press: QPointF | None = None

    def draw(self, one: Contrast, seen: Observed, colours: Sequence[QColor], layers: Layers) -> None:
        """It shows what was `seen`: smoothing would lay a plateau under a few observations."""
        edges, classes = one.edges, layers.classes
        self._edges, every = edges, [seen, classes] if classes else [seen]
        tallest = max(max(own.shares.max(), own.beyond.max()) for own in every) or 1.0

        def heights(shares: np.ndarray) -> np.ndarray:
            return (shares / tallest) ** (0.5 if layers.magnified else 1)

        def overflow(own: Observed, place: int, colour: QColor) -> list[Curve]:
            shares = heights(own.beyond[place])
            return [
                Curve(*steps(own.slots[end], shares[[end]]), colour, width=1, smooth=False)
                for end in np.flatnonzero(shares)
            ]

        opacity, self._curves = 0.9 if len(layers.class_colours) <= 12 else 0.4, []
        for place, colour in enumerate(faded(colour, opacity) for colour in layers.class_colours):
            assert classes
            outline = Curve(*steps(edges, heights(classes.shares[place])), colour, width=1, smooth=False)
            self._curves += [outline, *overflow(classes, place, colour)]
        self._letters = []
        for place, (colour, shares) in enumerate(zip(colours, heights(seen.shares), strict=True)):
            self._curves.append(Curve(*steps(edges, shares), colour, faded(colour, 0.22), smooth=False))
            self._curves += overflow(seen, place, colour)
            peak = int(shares.argmax())
            self._letters.append(("AB"[place], (edges[peak] + edges[peak + 1]) / 2, shares[peak], colour))
        beyond = heights(np.max([own.beyond.max(0) for own in every], axis=0))
        for end in np.flatnonzero(beyond):
            self._letters.append(
                ("<>"[end], seen.slots[end].mean(), beyond[end], QColor(theme.colours.muted))
            )
        for colour, (values, fitted) in zip(colours, layers.fits, strict=False):
            line = colour.lighter(135) if theme.dark else colour.darker(135)
            self._curves.append(Curve(values, heights(fitted), line, width=1.6, style=Qt.PenStyle.DashLine))
        margin = _MARGIN * (edges[-1] - edges[0])
        self.set_ranges((edges[0] - margin, edges[-1] + margin), (0, _HEADROOM))
        self.show_dimensions(one.dimension)
        self.set_titles(axis_unit(one.dimension))
        self._mark(layers.span)

    def _mark(self, span: tuple[float, float] | None) -> None:
        accent = theme.colours.accent
        marks = [steps(np.array(span), np.array([2.0]))] if span else []
        shaded = [Curve(x, y, QColor(accent), faded(accent, 0.13), 1, smooth=False) for x, y in marks]
        self.canvas.set_curves([*self._curves, *shaded])

    def bin_at(self, pixel: float) -> int:
        value = self.to_data(QPointF(pixel, 0)).x()
        return int(np.searchsorted(self._edges[1:-1], value, side="right"))

    def show_tip(self, event: QMouseEvent, widget: QWidget) -> None:
        text = plain_tip(self._tip(self.bin_at(event.position().x())))
        QToolTip.showText(event.globalPosition().toPoint(), text, widget)

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        """The letters tell A from B without their colours, and signs mark the overflow."""
        painter.setFont(theme.font("small", bold=True))
        places = [self.box.mapViewToScene(QPointF(x, y)) for _, x, y, _ in self._letters]
        size = theme.px(14)
        crowded = len(places) > 1 and (places[0] - places[1]).manhattanLength() < 1.5 * size
        for (letter, _, _, colour), place, way in zip(self._letters, places, (-1, 1, 0, 0), strict=False):
            left = place.x() - size / 2 + crowded * way * size / 2
            painter.setPen(colour)
            box = QRectF(left, max(place.y() - size - 1, 0), size, size)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, letter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press = event.position() if event.button() == Qt.MouseButton.LeftButton else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if span := self._dragged(event):
            QToolTip.hideText()
            self._mark(span)
        else:
            self.show_tip(event, self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        span, self._press = self._dragged(event), None
        if span:
            self.span_chosen.emit(*span)

    def leaveEvent(self, event: QEvent) -> None:
        QToolTip.hideText()

    def _dragged(self, event: QMouseEvent) -> tuple[float, float] | None:
        """In whole bins."""
        if self._press is None or abs(event.position().x() - self._press.x()) < _DRAG_FROM:
            return None
        first, last = sorted(self.bin_at(point.x()) for point in (self._press, event.position()))
        return float(self._edges[first]), float(self._edges[last + 1])


class SourceStrip(QWidget):
    """Each bin's term, in the colour of the side that has more there; or the two cumulative curves."""

    def __init__(self, plot: HistogramPlot) -> None:
        super().__init__()
        self.setAccessibleName("Where the divergence comes from")
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._plot = plot
        self._shown: tuple[Contrast, np.ndarray | None, Sequence[QColor], tuple[float, float]] | None = None

    def draw(
        self, one: Contrast, terms: np.ndarray | None, colours: Sequence[QColor], limits: tuple[float, float]
    ) -> None:
        """Without `terms`, the curves. `limits` are those of the terms on all cards, which share a scale."""
        same_caption = self._shown is not None and (self._shown[1] is None) == (terms is None)
        self._shown = one, terms, colours, limits
        self.update(self.rect().adjusted(0, self._caption_height() if same_caption else 0, 0, 0))

    def _caption_height(self) -> int:
        return theme.px(15)

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(44))

    def minimumSizeHint(self) -> QSize:
        return QSize(40, theme.px(34))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._plot.show_tip(event, self)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours.card))
            if self._shown is None:
                return
            one, terms, colours, limits = self._shown
            left, right = (self._plot.to_pixels(edge, 0).x() for edge in (one.edges[0], one.edges[-1]))
            edges = left + (right - left) / (len(one.edges) - 1) * np.arange(len(one.edges))
            top, bottom = self._caption_height(), self.height() - 1
            if event.rect().top() < top:
                painter.setFont(theme.font("small"))
                painter.setPen(QColor(theme.colours.muted))
                caption = "The area between the running totals" if terms is None else self.accessibleName()
                painter.drawText(
                    QRectF(left, 0, self.width() - left, top), Qt.TextFlag.TextSingleLine, caption
                )
            if terms is None:
                _paint_totals(painter, edges, bottom - (bottom - top) * one.cumulative(), bottom, colours)
            else:
                scale = (bottom - top - 1) / max(limits[1] - limits[0], 1e-9)
                _paint_terms(
                    painter, edges, terms * scale, round(bottom + limits[0] * scale), one.shares, colours
                )


def _paint_terms(
    painter: QPainter,
    edges: np.ndarray,
    heights: np.ndarray,
    base: int,
    shares: np.ndarray,
    colours: Sequence[QColor],
) -> None:
    painter.fillRect(QRectF(edges[0], base, edges[-1] - edges[0], 1), QColor(theme.colours.border))
    gap = 1 if edges[1] - edges[0] > 4 else 0
    x = (edges[:-1, None] + np.array([0, 0, 1, 1]) * (edges[1] - edges[0] - gap)).ravel()
    painter.setPen(Qt.PenStyle.NoPen)
    for colour, own in zip(colours, (shares[0] >= shares[1], shares[0] < shares[1]), strict=True):
        painter.setBrush(colour)
        painter.drawPolygon(polygon(x, base - np.outer(heights * own, [0, 1, 1, 0]).ravel()))


def _paint_totals(
    painter: QPainter, edges: np.ndarray, levels: np.ndarray, bottom: int, colours: Sequence[QColor]
) -> None:
    """A bin's share sits at its centre, so that is where its running total steps up."""
    centres = (edges[:-1] + edges[1:]) / 2
    x = np.concatenate([edges[:1], np.repeat(centres, 2), edges[-1:]])
    a, b = (np.repeat(np.append(bottom, side), 2) for side in levels)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(theme.colours.accent, 0.3))
    painter.drawPolygon(polygon(np.append(x, x[::-1]), np.append(a, b[::-1])))
    for colour, y in zip(colours, (a, b), strict=True):
        painter.setPen(QPen(colour, 1))
        painter.drawPolyline(polygon(x, y))
