"""One dimension's card: its name and divergences, the plot, and the strip below it."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from klgui.exploration.distributions.contrast import HEADLINE, Contrast
from klgui.exploration.distributions.observed import Observed
from klgui.figures.chart import Chart
from klgui.ui.pages.explore import wording
from klgui.ui.pages.explore.histogram_plot import HistogramPlot, SourceStrip
from klgui.ui.pages.explore.model import ComparedSides
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.labels import plain_tip
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.widgets.thumbnails import paint_image, to_image


class Figures(QWidget):
    """Painted, since labels that change with every move of a slider would lay the page out again."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.title = self.chosen = self.others = ""
        self.pattern: QImage | None = None
        theme.changed.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(36))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line, right = theme.colours, theme.px(19), Qt.AlignmentFlag.AlignRight
        left = 0 if self.pattern is None else theme.px(40)
        room = self.width() - left
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.card))
            if self.pattern is not None:
                paint_image(painter, QRectF(0, 1, theme.px(32), theme.px(32)), self.pattern)
            painter.setFont(theme.font(bold=True))
            painter.setPen(QColor(colours.accent))
            painter.drawText(QRectF(left, 1, room, line), right, self.chosen)
            free = room - painter.fontMetrics().horizontalAdvance(self.chosen) - 8
            painter.setFont(theme.font("title"))
            if painter.fontMetrics().horizontalAdvance(self.title) > free:
                painter.setFont(theme.font("small", bold=True))
            painter.setPen(QColor(colours.text))
            title = painter.fontMetrics().elidedText(self.title, Qt.TextElideMode.ElideMiddle, free)
            painter.drawText(QRectF(left, 0, room, line - 2), Qt.AlignmentFlag.AlignVCenter, title)
            painter.setFont(theme.font("small"))
            painter.setPen(QColor(colours.muted))
            others = painter.fontMetrics().elidedText(self.others, Qt.TextElideMode.ElideRight, room)
            painter.drawText(QRectF(left, line + 1, room, line), right, others)


class DimensionCard(Card):
    def __init__(self, chart: Callable[[Contrast], Chart | None]) -> None:
        super().__init__()
        self.contrast: Contrast | None = None
        self._seen: Observed | None = None
        self._names, self._measure = ("", ""), ""
        self._caption: tuple[object, ...] = ()
        self.figures = Figures()
        self.plot = HistogramPlot(self._tip)
        self.strip = SourceStrip(self.plot)
        self.body.setSpacing(0)
        self.body.addWidget(self.figures)
        self.body.addWidget(self.plot, 7)
        self.body.addWidget(self.strip, 2)
        self.exporter = PlotExporter(
            self, "", lambda: chart(self.contrast) if self.contrast else None, self.rows
        )

    def describe(
        self, subject: ComparedSides, one: Contrast, seen: Observed, values: Mapping[str, float], measure: str
    ) -> None:
        self.contrast, self._seen, self._names, self._measure = one, seen, subject.names, measure
        figures = self.figures
        if self._caption != (caption := (one.dimension, subject.summary.extractor.feature)):
            self._caption, figures.title = caption, one.dimension.caption
            pattern = subject.summary.extractor.pattern(one.place)
            figures.pattern = None if pattern is None else to_image(pattern)
            figures.setToolTip(plain_tip(f"{figures.title}\nDrag across the plot to see the samples there."))
            self.setAccessibleName(figures.title)
            self.exporter.set_name(figures.title)
        texts = {name: wording.figure(one, name, value) for name, value in values.items()}
        figures.chosen = texts.pop(measure)
        figures.others = "    ".join(texts.values()) if one.observed else "Not observed on one side"
        figures.update()

    def rows(self) -> Iterator[Sequence[object]]:
        one = self.contrast
        assert one
        sides = [f"{what} of {name}" for what in ("count", "probability") for name in self._names]
        yield ["from", "to", *sides, *(f"{name} term" for name in HEADLINE)]
        columns = [one.edges[:-1], one.edges[1:], *one.counts, *one.shares, *map(one.terms, HEADLINE)]
        yield from np.column_stack(columns).tolist()

    def _tip(self, place: int) -> str:
        one, seen = self.contrast, self._seen
        return wording.bin_tip(one, seen, place, self._names, self._measure) if one and seen else ""
