"""The heat map of every class against every other."""

from functools import partial

import numpy as np
from PySide6.QtGui import QResizeEvent

from klgui.core.progress import Progress
from klgui.data.tree import ClassTree
from klgui.exploration.distributions.contrast import MEASURES, class_matrix
from klgui.figures.chart import Cell
from klgui.figures.matrices import divergence_chart
from klgui.measures.declaration import Measure
from klgui.ui.context.state import Side
from klgui.ui.pages.explore.model import ComparedSides
from klgui.ui.pages.explore.view import ExploreView
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Label

_QUICK = 80  # classes x dimensions that are done at once; more go to the background
_ZOOM_HINT_FROM = 13


class PairsCard(Card):
    def __init__(self, view: ExploreView) -> None:
        super().__init__("Every pair of classes")
        self._model = view.model
        self._task = view.task(self._show)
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
        self.body.setSpacing(4)
        self.body.addWidget(self.heat_map, 1)
        self.body.addWidget(self.explanation)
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
        places = [
            names.index(s.name) for s in (state.a, state.b) if s and s.sample is None and s.name in names
        ]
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
        self.heat_map.show_chart(
            divergence_chart(values, *legend, alike) if legend and values is not None else None
        )
        self._hint()

    def _hint(self) -> None:
        values, cell, measure = self.values, self.heat_map.current, self._model.options.measure
        hint = (
            "Click a cell to compare those two"
            if MEASURES[measure].symmetric
            else "Rows are A; click to compare"
        )
        if self._legend and len(self._legend[0]) >= _ZOOM_HINT_FROM:
            hint = "Click a cell to compare; scroll to zoom"
        sides = self._model.state.a, self._model.state.b
        opened = measure == "js" and sides == self._model.opened_on
        if (
            opened
            and cell
            and values is not None
            and max(cell) < len(values)
            and values[cell] < values.max() - 1e-9
        ):
            hint = "The clearest pair is outlined. Small classes score high by chance."
        if self.subline.text() != (text := self._task.problem or hint):
            self.set_title(self.title.text(), text)

    def _choose(self, cell: Cell) -> None:
        assert self._legend
        self._model.state.set_sides(*(Side(self._legend[0][place].name) for place in cell))
