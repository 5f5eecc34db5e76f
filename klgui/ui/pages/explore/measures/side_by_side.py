"""Three measures on the open data, each with its ranking of dimensions and its class heat map."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.exploration.distributions.contrast import HEADLINE, MEASURES
from klgui.exploration.distributions.summary import Selection, Summary
from klgui.exploration.measures import agreement
from klgui.exploration.measures.agreement import Disagreement, MeasureRanking
from klgui.exploration.measures.scenes import figure
from klgui.figures.bars import Bar, bar_list, bar_tips
from klgui.figures.chart import Cell, Chart, Listing, Table
from klgui.figures.matrices import divergence_chart
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Pane
from klgui.ui.context.state import Side
from klgui.ui.pages.explore.wording import within_sentence
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, scrolled
from klgui.ui.widgets.controls import Choice, Segmented
from klgui.ui.widgets.labels import Label, plain_tip

_CHANNEL = "measures-side-by-side"
_SCOPES = {"sides": "A against B", "all": "All classes"}


class MeasureColumn(Card):
    def __init__(self, measure: str) -> None:
        super().__init__()
        self.measure = Choice({name: each.title for name, each in MEASURES.items()}, "Measure")
        self.measure.set_value(measure)
        self.ranking = ChartView("Ranking of dimensions")
        self.heat_map = ChartView("Every pair of classes", clickable=True)
        self._unit, self._ranking_area = Label("", "small"), scrolled(self.ranking)
        self.header.addWidget(self.measure, 1)
        self.header.addWidget(self._unit)
        self.body.addWidget(self._ranking_area, 1)
        self.body.addWidget(self.heat_map, 1)

    def show_ranking(
        self,
        ranking: MeasureRanking,
        dimensions: Sequence[str],
        dataset: Dataset,
        found: Sequence[Disagreement],
        alike: np.ndarray | None,
        between: str,
    ) -> None:
        """`between` says for whom the dimensions are ranked."""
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
        self.ranking.show_chart(
            Chart([panel], f"Dimensions ranked {between}.", table=lambda: table, tip=bar_tips(bars))
        )
        self.ranking.exporter.set_name(f"Dimensions by {measure.title}")
        self._ranking_area.setMaximumHeight(self.ranking.minimumSizeHint().height() + 2)
        self.heat_map.show_chart(
            divergence_chart(ranking.matrix, dataset.tree.active().leaves(), measure, alike)
        )
        self.heat_map.set_current(next((each.pair for each in found if each.pair), None))
        self.heat_map.exporter.set_name(f"Pairs of classes by {measure.title}")


class SideBySide(Pane):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._summary: Summary | None = None
        self._histograms: tuple[int, float, tuple[int, ...]] = (0, 0.0, ())
        self._alike: tuple[bool | None, np.ndarray | None] = (None, None)
        self.columns = [MeasureColumn(name) for name in HEADLINE]
        self.scope = Segmented(_SCOPES, "Rank the dimensions for")
        self.notes, self._well = Label("", "muted", wrap=True), QFrame()
        self._lay_out()
        for column in self.columns:
            column.measure.changed.connect(self.invalidate)
            column.heat_map.chosen.connect(self._choose_pair)
        for signal in (self.scope.changed, context.state.dataset_changed, context.state.sides_changed):
            signal.connect(self.invalidate)
        context.state.data_replaced.connect(self._forget)

    def set_histograms(
        self, summary: Summary | None, bins: int, smoothing: float, dimensions: Sequence[int]
    ) -> None:
        if summary is not self._summary or self._histograms != (bins, smoothing, tuple(dimensions)):
            self._summary, self._histograms = summary, (bins, smoothing, tuple(dimensions))
            self.invalidate()

    def set_alike(self, sides: bool | None, classes: np.ndarray | None) -> None:
        """Whether A and B, and each two classes, differ by no more than chance."""
        if sides != self._alike[0] or classes is not self._alike[1]:
            self._alike = sides, classes
            self.invalidate()

    def refresh(self) -> None:
        dataset, summary, (bins, smoothing, places) = self.state.dataset, self._summary, self._histograms
        a, b, every = self.state.a, self.state.b, self.scope.value() == "all"
        if dataset is None or len(dataset.classes) < 2 or a is None or b is None:
            self._show_only("There is nothing to compare", "Switch on two or more classes at the left.")
        elif summary is None:
            self._show_only("Measuring…")
        elif not places:
            self._show_only("There is nothing to compare", "Tick one or more dimensions at the left.")
        else:
            measures = [MEASURES[column.measure.value()] for column in self.columns]
            names = [summary.dimensions[place].caption for place in places]
            inline = [within_sentence(summary.dimensions[place]) for place in places]
            between = "on average over all pairs of classes" if every else f"for {a.name} against {b.name}"

            def select(side: Side) -> Selection:
                if side.sample is None:
                    return summary.select(dataset.tree, side.name)
                return summary.select_sample(side.sample)

            def work(progress: Progress) -> tuple[list[MeasureRanking], str, list[Disagreement]]:
                sides = None if every else (select(a), select(b))
                rankings = [
                    agreement.ranking(summary, dataset.tree, sides, each, bins, smoothing, places, progress)
                    for each in measures
                ]
                found = agreement.disagreements(rankings, names, dataset.classes)
                return rankings, agreement.finding(rankings, inline), found

            self.jobs.start(_CHANNEL, work, lambda done: self._show(dataset, names, between, *done))

    def hidden(self) -> None:
        if self.jobs.busy(_CHANNEL):
            self.jobs.cancel(_CHANNEL)
            self.invalidate()

    def _lay_out(self) -> None:
        self._well.setObjectName("banner")
        self._well.setAccessibleName("Where they disagree")
        words = QVBoxLayout()
        words.setSpacing(3)
        words.addWidget(Label("Where they disagree", "section"))
        words.addWidget(self.notes)
        choice = QVBoxLayout()
        choice.setSpacing(3)
        choice.addWidget(Label("Rank dimensions for", "section"))
        choice.addWidget(self.scope)
        choice.addStretch(1)
        well = QHBoxLayout(self._well)
        well.setContentsMargins(14, 8, 12, 8)
        well.addLayout(words, 1)
        well.addLayout(choice)
        row = QHBoxLayout()
        row.setSpacing(12)
        for column in self.columns:
            row.addWidget(column, 1)
        self.body.addWidget(self._well)
        self.body.addLayout(row, 1000)
        self.body.addStretch(1)

    def _forget(self) -> None:
        self.set_histograms(None, *self._histograms)

    def _show_only(self, finding: str, subline: str = "") -> None:
        self.jobs.cancel(_CHANNEL)
        self.heading.set(finding, subline)
        for widget in (self._well, *self.columns):
            widget.hide()

    def _show(
        self,
        dataset: Dataset,
        dimensions: Sequence[str],
        between: str,
        rankings: Sequence[MeasureRanking],
        finding: str,
        found: Sequence[Disagreement],
    ) -> None:
        sides, classes = self._alike
        if self.scope.value() == "sides" and sides:
            finding = "A and B do not differ by more than chance"
        elif self.scope.value() == "all" and classes is not None and classes.all():
            finding = "The classes do not differ by more than chance"
        self.heading.set(finding, f"Dimensions are ranked {between}. Click a cell to compare those two.")
        lines = [("" if d.dimension is None else "◆ ") + ("□ " if d.pair else "") + d.sentence for d in found]
        self.notes.setText(
            "\n".join(lines) or "Nowhere: they put the dimensions and the classes in one order."
        )
        self._well.show()
        for column, ranking in zip(self.columns, rankings, strict=True):
            column.show_ranking(ranking, dimensions, dataset, found, classes, between)
            column.show()

    def _choose_pair(self, cell: Cell) -> None:
        assert self.columns[0].heat_map.chart
        names = self.columns[0].heat_map.chart.panels[0].y.names
        self.scope.set_value("sides")
        self.state.set_sides(*(Side(names[place]) for place in cell))
        self.invalidate()
