"""One dimension's card: its name and divergence, the plot, and the strip below it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from klgui.core.palette import class_colour
from klgui.exploration.distributions.contrast import HEADLINE, MEASURES, Contrast
from klgui.exploration.distributions.observed import Observed
from klgui.figures.chart import Chart, Limits, Pointer, Span, Table
from klgui.ui.pages.explore import wording
from klgui.ui.pages.explore.histogram_chart import Layers, histogram_panel, source_panel
from klgui.ui.pages.explore.model import ComparedSides
from klgui.ui.theme import theme
from klgui.ui.units import units
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.labels import plain_tip
from klgui.ui.widgets.painting import RIGHT, width_of, write
from klgui.ui.widgets.thumbnails import paint_image, to_image


class Figures(QWidget):
    """Painted, since labels that change with every move of a slider would lay the page out again."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.title = self.chosen = ""
        self.pattern: QImage | None = None
        theme.changed.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(24))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line, left = theme.colours, theme.px(22), 0 if self.pattern is None else theme.px(30)
        box = QRectF(left, 0, self.width() - left, line)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.card))
            if self.pattern is not None:
                paint_image(painter, QRectF(0, 0, line, line), self.pattern)
            write(painter, box, self.chosen, RIGHT, colours.accent, "body", True)
            box.setWidth(box.width() - width_of([self.chosen], "body", True) - 8)
            fits = width_of([self.title], "title") <= box.width()
            write(painter, box, self.title, role="title" if fits else "small", bold=True)


class DimensionCard(Card):
    span_chosen = Signal(float, float)  # in the engine's units

    def __init__(self, printed: Callable[[Contrast], Chart | None]) -> None:
        """`printed` gives the figure of a dimension, with its caption."""
        super().__init__()
        self.contrast: Contrast | None = None
        self._printed, self._top = printed, 0.0
        self._caption: tuple[object, ...] = ()
        self.figures = Figures()
        self.plot = ChartView("Histograms of A and B", card=self, printed=self._figure, eager_tips=True)
        self.body.setSpacing(0)
        self.body.addWidget(self.figures)
        self.body.addWidget(self.plot, 1)
        self.plot.released.connect(self._span_dragged)

    def show_histograms(
        self,
        subject: ComparedSides,
        one: Contrast,
        measure: str,
        layers: Layers,
        terms: np.ndarray | None,
        limits: Limits,
        dragging: bool,
    ) -> None:
        """`terms` and `limits` are for `source_panel`."""
        # The chart must not hold `subject`, which would keep closed data in memory.
        self.contrast, factor, names = one, units.factor(one.dimension), subject.names
        seen, colours = (
            Observed.of(subject.sides, one),
            list(map(class_colour, subject.colours)),
        )

        def tip(pointer: Pointer) -> str:
            place = int(np.searchsorted(one.edges[1:-1], pointer.x / factor, "right"))
            return wording.bin_tip(one, seen, place, names, measure)

        panel = histogram_panel(one, seen, colours, layers, self._top if dragging else 0)
        assert panel.y.brief and panel.y.brief.limits
        self._top = panel.y.brief.limits[1]
        span = Span(
            layers.span and (layers.span[0] * factor, layers.span[1] * factor),
            sweeps=True,
            edges=one.edges * factor,
        )
        panels, table = (
            [panel, source_panel(one, panel, terms, colours, limits)],
            partial(_table, one, names),
        )
        self.plot.show_chart(Chart(panels, table=table, stacked=True, tip=tip, drag=span))

    def show_figures(self, subject: ComparedSides, one: Contrast, value: float, measure: str) -> None:
        figures = self.figures
        if self._caption != (caption := (one.dimension, subject.summary.extractor.feature)):
            self._caption, figures.title = caption, one.dimension.caption
            pattern = subject.summary.extractor.pattern(one.place)
            figures.pattern = None if pattern is None else to_image(pattern)
            figures.setToolTip(plain_tip(f"{figures.title}\nDrag across the plot to see the samples there."))
            self.setAccessibleName(figures.title)
            self.plot.exporter.set_name(figures.title)
        figures.chosen = wording.figure(one, measure, value) if one.observed else "Not observed on one side"
        figures.update()

    def _figure(self) -> Chart | None:
        figure = self._printed(self.contrast) if self.contrast else None
        return replace(figure, table=self.plot.chart.table) if figure and self.plot.chart else None

    def _span_dragged(self) -> None:
        """The ends are taken from the bins' own edges, which a change of units would round."""
        span = self.plot.span
        if self.contrast and span and span.ends and span.edges is not None:
            self.span_chosen.emit(*self.contrast.edges[span.edges.searchsorted(span.ends)])


def _table(one: Contrast, names: Sequence[str]) -> Table:
    ends = map(one.dimension.header, ("from", "to"))
    sides = [f"{what} of {name}" for what in ("share", "smoothed share") for name in names]
    yield [*ends, *sides, *(f"{name} term ({MEASURES[name].unit})" for name in HEADLINE)]
    columns = [one.edges[:-1], one.edges[1:], *one.raw, *one.shares, *map(one.terms, HEADLINE)]
    yield from np.column_stack(columns).tolist()
