"""One dimension's card: its name and divergence, A and B overlaid, and where their divergence comes from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter

from klgui.core.palette import class_colour
from klgui.exploration.distributions.contrast import HEADLINE, MEASURES, Contrast
from klgui.exploration.distributions.observed import Observed
from klgui.figures.chart import (
    FAINT,
    GREY,
    Area,
    Axis,
    Chart,
    Limits,
    Line,
    Mark,
    Panel,
    Pointer,
    Rule,
    Span,
    Styled,
    Table,
    Text,
    steps,
)
from klgui.figures.histograms import NO_REAL_UNIT, Party, overflow_bars, overflow_signs, overlaid, percentages
from klgui.ui.pages.explore import wording
from klgui.ui.pages.explore.model import ComparedSides
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.labels import RIGHT, plain_tip
from klgui.ui.widgets.painting import PaintedLine, width_of, write
from klgui.ui.widgets.thumbnails import paint_image, to_image
from klgui.ui.wording import units

_MARGIN = 0.055  # of the range, at each end: room for the overflow
_HEADROOM = 1.18  # for the letters above the peaks


@dataclass(frozen=True, eq=False)
class Layers:
    """What is drawn besides A and B."""

    classes: Observed | None = None
    class_colours: Sequence[str] = ()
    fits: Sequence[tuple[np.ndarray, np.ndarray]] = ()  # values and shares, for A and B
    magnified: bool = False
    span: Limits | None = None
    terms: np.ndarray | None = None  # with their `limits`, for `source_panel`
    limits: Limits = (0, 1)
    dragging: bool = False


def histogram_panel(
    one: Contrast, seen: Observed, colours: Sequence[str], layers: Layers, held: float = 0
) -> Panel:
    """It shows what was `seen`: smoothing would lay a plateau under a few observations.

    The y axis keeps its `held` end while the bins fill half of it, so that it rests while a slider moves.
    """
    factor, marks = units.factor(one.dimension), list[Mark]()
    edges, slots = one.edges * factor, seen.slots * factor
    heights, beyond = percentages(seen.shares, edges), 100 * seen.beyond.max(0)
    tallest = heights.max()
    if classes := layers.classes:
        opacity, others = 0.9 if len(layers.class_colours) <= 12 else 0.4, percentages(classes.shares, edges)
        for colour, own, outside in zip(layers.class_colours, others, 100 * classes.beyond, strict=True):
            marks.append(Line(*steps(edges, own), colour, width=0.5, opacity=opacity, square=True))
            marks.append(overflow_bars(slots, outside, colour))
        tallest, beyond = max(tallest, others.max()), np.maximum(beyond, 100 * classes.beyond.max(0))
    fits = [
        Line(x * factor, 100 * y, colour, dashes=1, width=0.8)
        for (x, y), colour in zip(layers.fits, colours, strict=False)
    ]
    panel = overlaid(one.dimension, seen, [Party("", colour) for colour in colours], units.of, further=fits)
    # The letters tell A from B without their colours.
    letters = [
        Text((edges[peak] + edges[peak + 1]) / 2, own[peak], letter, colour)
        for letter, own, peak, colour in zip("AB", heights, heights.argmax(1).tolist(), colours, strict=True)
    ]
    margin = _MARGIN * (edges[-1] - edges[0])
    top = max(tallest, beyond.max()) * _HEADROOM ** (1 + layers.magnified)
    top = held if held / 2 < top <= held else 2 ** (np.ceil(4 * np.log2(top or 1)) / 4)
    up = Axis("Share", (0, top), scale="root" if layers.magnified else "linear", suffix="%")
    unit = NO_REAL_UNIT.get(one.dimension.unit, (units.name(one.dimension),))[-1]
    across = Axis(unit, (edges[0] - margin, edges[-1] + margin))
    x, y = replace(panel.x, brief=across), replace(panel.y, brief=up)
    aids = [*letters, *overflow_signs(slots, beyond)]
    return replace(panel, marks=[*marks, *panel.marks], x=x, y=y, aids=aids, lines=4)


def source_panel(
    one: Contrast, above: Panel, terms: np.ndarray | None, colours: Sequence[str], limits: Limits
) -> Panel:
    """Each bin's term, in the colour of the side that has more there; or else the two cumulative curves.

    `limits` are those of the terms on all cards, which share a scale.
    """
    assert above.x.brief
    edges, marks = one.edges * units.factor(one.dimension), list[Mark]()
    if terms is None:
        # A bin's share sits at its centre, so that is where its running total steps up.
        x = np.concatenate([edges[:1], np.repeat((edges[:-1] + edges[1:]) / 2, 2), edges[-1:]])
        a, b = (np.repeat(np.append(0, side), 2) for side in one.cumulative())
        marks.append(Area(x, a, b, opacity=0.3, square=True))
        marks += [Line(x, own, colours[side], width=0.5, square=True) for side, own in enumerate((a, b))]
        title, limits = "The area between the running totals", (0, 1)
    else:
        title, ahead = "Where the divergence comes from", one.raw[0] >= one.raw[1]
        x = (edges[:-1, None] + (edges[1] - edges[0]) * np.array([0, 0, 0.88, 0.88])).ravel()
        marks.append(Rule(0, FAINT, upright=False))
        for colour, own in zip(colours, (ahead, ~ahead), strict=True):
            tops = np.outer(terms * own, [0, 1, 1, 0]).ravel()
            marks.append(Area(x, 0 * x, tops, colour, opacity=1, square=True))
    # A little room below, for the baseline.
    across = Axis(limits=above.x.brief.limits, ticks=())
    up = Axis(limits=(1.06 * limits[0] - 0.06 * limits[1], limits[1]), ticks=())
    return Panel(marks, across, up, Styled(title, GREY), lines=1)


class Figures(PaintedLine):
    title = chosen = ""
    pattern: QImage | None = None

    def draw(self, painter: QPainter) -> None:
        colours, line, left = theme.colours, theme.px(22), 0 if self.pattern is None else theme.px(30)
        box = QRectF(left, 0, self.width() - left, line)
        painter.fillRect(self.rect(), colours.card)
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
        self.figures = Figures(24)
        self.figures.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.plot = ChartView("Histograms of A and B", card=self, printed=self._figure, eager_tips=True)
        self.body.add(self.figures, (self.plot, 1)).setSpacing(0)
        self.plot.released.connect(self._span_dragged)

    def show_histograms(self, subject: ComparedSides, one: Contrast, measure: str, layers: Layers) -> None:
        # The chart must not hold `subject`, which would keep closed data in memory.
        self.contrast, factor, names = one, units.factor(one.dimension), subject.names
        seen = Observed.of(subject.sides, one)
        colours = list(map(class_colour, subject.colours))

        def tip(pointer: Pointer) -> str:
            place = int(np.searchsorted(one.edges[1:-1], pointer.x / factor, "right"))
            return wording.bin_tip(one, seen, place, names, measure)

        panel = histogram_panel(one, seen, colours, layers, self._top if layers.dragging else 0)
        assert panel.y.brief and panel.y.brief.limits
        self._top = panel.y.brief.limits[1]
        ends = layers.span and (layers.span[0] * factor, layers.span[1] * factor)
        span, table = Span(ends, sweeps=True, edges=one.edges * factor), partial(_table, one, names)
        panels = [panel, source_panel(one, panel, layers.terms, colours, layers.limits)]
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
