"""The ways to compare measures, behind one switch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from klgui.core.progress import Progress
from klgui.data.tree import ClassTree
from klgui.exploration.distributions.contrast import HEADLINE, MEASURES
from klgui.exploration.measures import agreement
from klgui.exploration.measures.agreement import Disagreement, MeasureRanking
from klgui.exploration.measures.scenes import figure
from klgui.figures.bars import Bar, bar_list, bar_tips
from klgui.figures.chart import Cell, Chart, Listing, Table
from klgui.figures.matrices import divergence_chart
from klgui.ui.context.page import Deck, Page, Pane
from klgui.ui.context.settings import SettingsKey
from klgui.ui.context.state import Side
from klgui.ui.jobs import Task
from klgui.ui.pages.explore.measures.best import BestMeasure
from klgui.ui.pages.explore.measures.sweeps import Sweeps
from klgui.ui.pages.explore.model import ExploreModel, select
from klgui.ui.pages.explore.wording import within_sentence
from klgui.ui.tools.playground.pane import Playground
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import AT_TOP, STRETCH, Card, hbox, row_of, scrolled, vbox
from klgui.ui.widgets.controls import Choice, OnChange, Segmented
from klgui.ui.widgets.labels import Label, named, plain_tip

_SCOPES = {"sides": "A against B", "all": "All classes"}
_NOTHING = "There is nothing to compare"
_PANE = SettingsKey("measures", "best")
_CAPTIONS = {
    "best": "Disagreements",
    "side-by-side": "Side by side",
    "playground": "Playground",
    "sweeps": "Sweeps",
}
_PANES = {"best": BestMeasure, "playground": Playground, "sweeps": Sweeps}


class _Compared(NamedTuple):
    dimensions: Sequence[str]
    classes: list[ClassTree]
    between: str  # for whom the dimensions are ranked
    rankings: Sequence[MeasureRanking]
    disagreements: Sequence[Disagreement]
    finding: str


class MeasureColumn(Card):
    def __init__(self, measure: str, on_change: OnChange) -> None:
        super().__init__()
        self.measure = Choice({}, "Measure", on_change)
        self.measure.set_options({name: each.title for name, each in MEASURES.items()}, measure)
        self.ranking = ChartView("Ranking of dimensions")
        self.heat_map = ChartView("Every pair of classes", clickable=True)
        self._unit, self._ranking_area = Label("", "small"), scrolled(self.ranking)
        self.header.add((self.measure, 1), self._unit)
        self.body.add((self._ranking_area, 1), (self.heat_map, 1))

    def show_ranking(self, ranking: MeasureRanking, shown: _Compared, alike: np.ndarray | None) -> None:
        dimensions, found, between = shown.dimensions, shown.disagreements, shown.between
        measure, values = ranking.measure, ranking.dimensions
        ranks, title = agreement.ranks(values), f"{measure.title} {measure.unit}".strip()
        order, marked = np.argsort(ranks, kind="stable").tolist(), {each.dimension for each in found}
        self._unit.setText(measure.unit)
        self.measure.setToolTip(plain_tip(f"{measure.sentence}\n{measure.formula}"))
        table: Table = [
            ["Rank", "Dimension", measure.header, "Ranked"],
            *([int(ranks[d]), dimensions[d], float(values[d]), between] for d in order),
        ]
        bars = [Bar(f"{ranks[d]}. {dimensions[d]}", values[d], figure(values[d])) for d in order]
        bars = [bar.marked() if place in marked else bar for place, bar in zip(order, bars, strict=True)]
        panel = bar_list(bars, title, Listing("above", (16, 50)))
        caption = f"Dimensions ranked {between}."
        self.ranking.show_chart(Chart([panel], caption, table=lambda: table, tip=bar_tips(bars)))
        self.ranking.exporter.set_name(f"Dimensions by {measure.title}")
        self._ranking_area.setMaximumHeight(self.ranking.minimumSizeHint().height() + 2)
        self.heat_map.show_chart(divergence_chart(ranking.matrix, shown.classes, measure, alike))
        self.heat_map.set_current(next((each.pair for each in found if each.pair), None))
        self.heat_map.exporter.set_name(f"Pairs of classes by {measure.title}")


class SideBySide(Pane):
    """Three measures on the open data, each with its ranking of dimensions and its class heat map."""

    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model.context)
        self._model, self._comparing = model, Task(self.jobs, self._show, self)
        self.tasks.append(self._comparing)
        self.columns = [MeasureColumn(name, self.invalidate) for name in HEADLINE]
        self.scope = Segmented(_SCOPES, "Rank the dimensions for", self.invalidate)
        self.notes, self._well = Label("", "muted", wrap=True), named(QFrame(), "Where they disagree")
        self._well.setObjectName("banner")
        words = vbox(Label("Where they disagree", "section"), self.notes, spacing=3)
        choice = vbox(Label("Rank dimensions for", "section"), self.scope, STRETCH, spacing=3)
        row_of(self._well, (words, 1), choice, spacing=6, margins=(14, 8, 12, 8))
        row = hbox(*((column, 1) for column in self.columns), spacing=12)
        self.body.add(self._well, (row, 1000), STRETCH)
        for column in self.columns:
            column.heat_map.chosen.connect(self._choose_pair)
        self.follow(model.changed, model.tested, model.emptied)

    def refresh(self) -> None:
        self._model.prepare()
        dataset, summary, places = self.state.data, self._model.summary, self._model.ticked
        a, b, every = self.state.a, self.state.b, self.scope.value() == "all"
        if len(dataset.classes) < 2 or a is None or b is None:
            return self._show_only(_NOTHING, "Switch on two or more classes at the left.")
        if summary is None:
            return self._show_only("Measuring…")
        if not places:
            return self._show_only(_NOTHING, "Tick one or more dimensions at the left.")
        measures = [MEASURES[column.measure.value()] for column in self.columns]
        dimensions, tree = [summary.dimensions[place] for place in places], dataset.tree
        between = "on average over all pairs of classes" if every else f"for {a.name} against {b.name}"
        bins = self._model.options.bins, self._model.options.smoothing, places

        def work(progress: Progress) -> _Compared:
            sides = None if every else (select(summary, tree, a), select(summary, tree, b))
            rankings = [agreement.ranking(summary, tree, sides, each, *bins, progress) for each in measures]
            names = [dimension.caption for dimension in dimensions]
            found = agreement.disagreements(rankings, names, dataset.classes)
            finding = agreement.finding(rankings, list(map(within_sentence, dimensions)))
            return _Compared(names, tree.active().leaves(), between, rankings, found, finding)

        self._comparing.start(work)

    def _show_only(self, finding: str, subline: str = "") -> None:
        self._comparing.forget()
        self.heading.set(finding, subline)
        for widget in (self._well, *self.columns):
            widget.hide()

    def _show(self, shown: _Compared) -> None:
        finding, between, found = shown.finding, shown.between, shown.disagreements
        sides, classes = self._model.sides_alike, self._model.classes_alike
        if self.scope.value() == "sides" and sides:
            finding = "A and B do not differ by more than chance"
        elif self.scope.value() == "all" and classes is not None and classes.all():
            finding = "The classes do not differ by more than chance"
        self.heading.set(finding, f"Dimensions are ranked {between}. Click a cell to compare those two.")
        lines = [("" if d.dimension is None else "◆ ") + ("□ " if d.pair else "") + d.sentence for d in found]
        agreed = "Nowhere: they put the dimensions and the classes in one order."
        self.notes.setText("\n".join(lines) or agreed)
        self._well.show()
        for column, ranking in zip(self.columns, shown.rankings, strict=True):
            column.show_ranking(ranking, shown, classes)
            column.show()

    def _choose_pair(self, cell: Cell) -> None:
        assert self.columns[0].heat_map.chart
        names = self.columns[0].heat_map.chart.panels[0].y.names
        self.scope.set_value("sides")
        self.state.set_sides(*(Side(names[place]) for place in cell))
        self.invalidate()


class CompareMeasuresView(Page):
    switched = Signal()

    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model.context)
        self.switch = Segmented(_CAPTIONS, "Way to compare measures", self._switched)
        self._stack = Deck(lambda key: _PANES[key](self.context) if key in _PANES else SideBySide(model))
        self.body.add(self._stack).setContentsMargins(0, 0, 0, 0)
        self.state.settings_replaced.connect(self._show_pane)
        self._show_pane()

    @property
    def pane(self) -> Pane:
        """The one that shows."""
        return self._stack.page(self.switch.value())

    @property
    def uses_bins(self) -> bool:
        return isinstance(self.pane, SideBySide)

    def export_actions(self) -> list[QAction]:
        return self.pane.export_actions()

    def _switched(self, key: str) -> None:
        self.state.settings.put(_PANE, key)
        self._show_pane()

    def _show_pane(self) -> None:
        self.switch.set_value(self.state.settings.get(_PANE))
        focused = self.switch.focusWidget() if self.switch.isAncestorOf(self.focusWidget()) else None
        self.pane.heading.row.addWidget(self.switch, 0, AT_TOP)
        self._stack.setCurrentWidget(self.pane)
        if focused:
            focused.setFocus()
        self.switched.emit()
