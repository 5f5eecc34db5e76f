"""The dimensions in order of how much they separate A from B, and every pair of classes."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QResizeEvent

from klgui.core.progress import Progress
from klgui.data.tree import ClassTree
from klgui.exploration.distributions.contrast import MEASURES, Contrasts, class_matrix
from klgui.exploration.distributions.significance import Tests
from klgui.figures.bars import HALF_BAR, Bar, bar_list, bar_tips
from klgui.figures.chart import ACCENT, INK, PALE, Cell, Chart, Line, Listing, Table
from klgui.figures.matrices import divergence_chart
from klgui.measures.declaration import Measure
from klgui.ui.context.state import Side
from klgui.ui.pages.explore import wording
from klgui.ui.pages.explore.model import ComparedSides
from klgui.ui.pages.explore.view import ExploreView
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, Fold, scrolled
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import RIGHT, Label
from klgui.ui.widgets.painting import PaintedLine, write

_QUICK = 80  # classes x dimensions that are done at once; more go to the background
_ZOOM_HINT_FROM = 13


class _Total(PaintedLine):
    text = ""

    def draw(self, painter: QPainter) -> None:
        painter.fillRect(0, 0, self.width(), 1, QColor(theme.colours.border))
        box = QRectF(self.rect()).adjusted(0, 6, 0, 0)
        write(painter, box, "Added up", bold=True)
        write(painter, box, self.text, RIGHT, bold=True)


class RankingCard(Card):
    def __init__(self) -> None:
        super().__init__("What separates them", "A tick marks what chance gives")
        self.bars, self.total = ChartView("Ranking of dimensions", card=self, clickable=True), _Total(22)
        self.bars.exporter.set_name("What separates them")
        self.verdict = Label("", "muted", wrap=True)
        self.test = Fold("Is the difference real?", self.verdict)
        self.test.toggle.setToolTip("Shuffles whole samples, or groups, between A and B, and redraws them.")
        area = scrolled(self.bars, yielding=True)
        area.setMinimumHeight(30)
        self.body.add((area, 1), self.total, self.test).setSpacing(4)

    def draw(
        self, subject: ComparedSides, found: Contrasts, order: list[int], tests: Tests | None, measure: str
    ) -> None:
        declared, values, bars, ticks = MEASURES[measure], found.values[measure].tolist(), [], []
        for row, place in enumerate(order):
            tip, colour = "Click to see its plot", ACCENT
            if test := tests[measure][place] if tests else None:
                tip = f"{wording.verdict(test, measure)}\n{tip}"
                colour = ACCENT if test.stands_out else PALE
                ticks += [(test.chance, row + reach * HALF_BAR) for reach in (-1.5, 1.5)] + [(np.nan, np.nan)]
            name, value = found.each[place].dimension.caption, values[place]
            bars.append(Bar(name, value, wording.number(value), colour, tip))
        x, y = np.reshape(ticks, (-1, 2)).T
        chance = [Line(x, y, INK, "chance", opacity=0.4, square=True)] if ticks else []
        title = f"{declared.title} ({declared.unit})"
        panel = bar_list(bars, title, Listing("above", (24, 50)), None, chance)
        caption = f"How far each dimension separates {wording.both(subject)}."
        caption += " A tick marks the mean after shuffling. Grey bars lie within chance." * bool(tests)
        table = partial(_table, subject, found, order, tests)
        self.bars.show_chart(Chart([panel], caption, table=table, tip=bar_tips(bars)))
        self.subline.setVisible(not subject.sides[0].single and not subject.sides[1].single)
        # Or 14 bits would stand beside the words that 1 bit is the most.
        most = f" of {len(values)}" * (declared.bound == 1 and not declared.ordered and len(values) > 1)
        self.total.text = f"{wording.number(sum(values))}{most} {declared.unit}"
        self.total.setVisible(len(values) > 1)
        self.total.update()

    def clear(self) -> None:
        self.bars.show_chart(None)
        self.total.hide()


def _table(subject: ComparedSides, found: Contrasts, order: list[int], tests: Tests | None) -> Table:
    yield "a", "b", "dimension", "measure", "unit", "value", "95% from", "95% to", "chance", "p"
    for measure, values in found.values.items():
        rows = [(found.each[place].dimension.name, float(values[place]), place) for place in order]
        for name, value, place in (*rows, ("total", float(values.sum()), -1)):
            test = tests[measure][place] if tests else None
            tested = (test.low, test.high, test.chance, test.p_value) if test else ("",) * 4
            yield *subject.names, name, measure, MEASURES[measure].unit, value, *tested


class PairsCard(Card):
    """The heat map of every class against every other."""

    def __init__(self, view: ExploreView) -> None:
        super().__init__("Every pair of classes")
        self._model = view.model
        self._task = view.task(on_done=self._show)
        self.values: np.ndarray | None = None
        self._legend: tuple[list[ClassTree], Measure] | None = None  # the classes and the measure
        self.heat_map = ChartView("Every pair of classes", card=self, clickable=True)
        self.enlarge = button("Enlarge", role="link")
        self.enlarge.setCheckable(True)
        self.enlarge.toggled.connect(lambda on: self.enlarge.setText("Shrink" if on else "Enlarge"))
        self.header.addWidget(self.enlarge)
        self.explanation = Label("", "small", wrap=True)
        self.explanation.setObjectName("well")
        self.explanation.setMargin(8)
        self.body.add((self.heat_map, 1), self.explanation).setSpacing(4)
        self.heat_map.chosen.connect(self._choose)

    @property
    def pending(self) -> bool:
        return self._task.pending

    def draw(self, subject: ComparedSides) -> None:
        options, ticked, state = self._model.options, self._model.ticked, self._model.state
        measure, leaves = MEASURES[options.measure], [leaf for leaf in subject.tree.leaves() if leaf.enabled]
        names = [leaf.name for leaf in leaves]
        if self._legend != (legend := (leaves, measure)):
            self._legend = legend
            self._show(None)
        key = (subject.summary, subject.tree, measure, options.bins, options.smoothing, ticked)
        work = partial(class_matrix, *key)
        if len(names) * len(ticked) <= _QUICK:
            self._task.forget()
            self._show(work(Progress()))
        else:
            self._task.request(key, work, at_once=True)
            if not self._model.dragging:
                self._show(self.values)  # with the newest tests
        sides = (side.name for side in (state.a, state.b) if side and side.sample is None)
        places = [names.index(name) for name in sides if name in names]
        self.heat_map.set_current((places[0], places[1]) if len(places) == 2 else None)
        self._hint()
        self.explanation.setText(f"Cells add up all dimensions. In each, {measure.title}: {measure.sentence}")

    def clear(self) -> None:
        self._legend = None
        self._show(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.explanation.setVisible(self.height() > theme.px(320))

    def _show(self, values: np.ndarray | None) -> None:
        self.values, legend, alike = values, self._legend, self._model.classes_alike
        chart = divergence_chart(values, *legend, alike) if legend and values is not None else None
        self.heat_map.show_chart(chart)
        self._hint()

    def _hint(self) -> None:
        values, cell, measure = self.values, self.heat_map.current, self._model.options.measure
        symmetric = MEASURES[measure].symmetric
        hint = "Click a cell to compare those two" if symmetric else "Rows are A; click to compare"
        if self._legend and len(self._legend[0]) >= _ZOOM_HINT_FROM:
            hint = "Click a cell to compare; scroll to zoom"
        sides = self._model.state.a, self._model.state.b
        opened = measure == "js" and sides == self._model.opened_on
        known = values if opened and cell and values is not None and max(cell) < len(values) else None
        if known is not None and known[cell] < known.max() - 1e-9:
            hint = "The clearest pair is outlined. Small classes score high by chance."
        self.subline.say(self._task.problem or hint)

    def _choose(self, cell: Cell) -> None:
        assert self._legend
        self._model.state.set_sides(*(Side(self._legend[0][place].name) for place in cell))
