"""Three measures on the open data, each with its ranking of dimensions and its class heat map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.exploration.distributions.contrast import HEADLINE, MEASURES
from klgui.exploration.distributions.summary import Selection, Summary
from klgui.exploration.measures import agreement
from klgui.exploration.measures.agreement import Disagreement, MeasureRanking
from klgui.exploration.measures.scenes import figure
from klgui.figures.chart import Chart, bars
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Pane
from klgui.ui.context.state import Side
from klgui.ui.pages.explore.wording import pairs_words, within_sentence
from klgui.ui.widgets.bar_list import Bar, BarList
from klgui.ui.widgets.containers import Card, scrolled
from klgui.ui.widgets.controls import Choice, Segmented
from klgui.ui.widgets.heat_map import HeatMapWidget
from klgui.ui.widgets.labels import Label, plain_tip
from klgui.ui.widgets.plot_export import PlotExporter

_CHANNEL = "measures-side-by-side"
_SCOPES = {"sides": "A against B", "all": "All classes"}


class MeasureColumn(Card):
    def __init__(self, measure: str) -> None:
        super().__init__()
        self.measure = Choice({name: each.title for name, each in MEASURES.items()}, "Measure")
        self.measure.set_value(measure)
        self.ranking, self.heat_map = BarList("Ranking of dimensions"), HeatMapWidget("Every pair of classes")
        self._unit, self._ranking_area = Label("", "small"), scrolled(self.ranking)
        self._table: list[Sequence[Any]] = []
        self.between = ""  # for whom the dimensions are ranked
        self.header.addWidget(self.measure, 1)
        self.header.addWidget(self._unit)
        self.body.addWidget(self._ranking_area, 1)
        self.body.addWidget(self.heat_map, 1)
        self._exporters = (
            PlotExporter(self.ranking, "Ranking", self._ranking_chart, lambda: self._table),
            PlotExporter(self.heat_map, "Pairs of classes", self._pairs_chart, self.heat_map.rows),
        )

    def _ranking_chart(self) -> Chart | None:
        if not self._table:
            return None
        header, *rows = self._table
        panel = bars([row[1] for row in rows], [row[2] for row in rows], header[2])
        return Chart([panel], f"Dimensions ranked {self.between}.")

    def _pairs_chart(self) -> Chart | None:
        return self.heat_map.chart(*pairs_words(MEASURES[self.measure.value()]))

    def show_ranking(
        self,
        ranking: MeasureRanking,
        dimensions: Sequence[str],
        dataset: Dataset,
        found: Sequence[Disagreement],
        alike: np.ndarray | None,
    ) -> None:
        measure, values = ranking.measure, ranking.dimensions
        ranks, longest = agreement.ranks(values), max(float(values.max()), 1e-12)
        order, marked = np.argsort(ranks, kind="stable").tolist(), {each.dimension for each in found}
        self._unit.setText(measure.unit)
        self.measure.setToolTip(plain_tip(f"{measure.sentence}\n{measure.formula}"))
        self._table = [["Rank", "Dimension", f"{measure.title} {measure.unit}".strip()]]
        self._table += [[int(ranks[d]), dimensions[d], float(values[d])] for d in order]
        self.ranking.show_bars(
            [
                Bar(
                    f"{ranks[d]}. {dimensions[d]}", figure(values[d]), values[d] / longest, marked=d in marked
                )
                for d in order
            ]
        )
        self._ranking_area.setMaximumHeight(self.ranking.minimumSizeHint().height() + 2)
        colours = [leaf.colour for leaf in dataset.tree.leaves() if leaf.enabled]
        self.heat_map.set_matrix(ranking.matrix, dataset.classes, colours, measure.unit, alike=alike)
        self.heat_map.set_chosen(next((each.pair for each in found if each.pair), None))
        for exporter, what in zip(self._exporters, ("Dimensions", "Pairs of classes"), strict=True):
            exporter.set_name(f"{what} by {measure.title}")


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
            column.heat_map.cell_clicked.connect(self._choose_pair)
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
            column.between = between
            column.show_ranking(ranking, dimensions, dataset, found, classes)
            column.show()

    def _choose_pair(self, row: int, column: int) -> None:
        names = self.columns[0].heat_map.names
        self.scope.set_value("sides")
        self.state.set_sides(Side(names[row]), Side(names[column]))
        self.invalidate()
