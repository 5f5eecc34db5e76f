"""Views of all the data, with no A and B: its distributions, the kinds within it, and its statistics."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QSpinBox

from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset
from klgui.data.field_choice import all_good
from klgui.exploration.distributions.summary import Summary, summarise
from klgui.exploration.statistics_table import MOST_PAIRED, Row, StatisticsTable, statistics_table
from klgui.features.extractor import FEATURE
from klgui.figures.bars import Bar, bar_list
from klgui.figures.chart import ACCENT, INK, PALE, Chart, Line, Listing
from klgui.figures.histograms import classes_chart
from klgui.review.kinds import MOST_CLUSTERS, Kinds, Terrain
from klgui.ui.pages.explore.map import MapPlot
from klgui.ui.pages.explore.model import ExploreModel
from klgui.ui.pages.explore.view import DataPane
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, column_of, holder, row_of
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import named
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.widgets.table import TextTable
from klgui.ui.wording import units

_MOST_PANELS, _UNUSUAL = 12, 12
_LEVEL, _MOST_COLUMNS = 0.05, 12


class OverallView(DataPane):
    """In place of A against B, while there are fewer than two classes."""

    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model, "Measuring")
        self.plot = ChartView("Distributions of all samples")
        column_of(self.content, Card(body=[(self.plot, 1)]))

    def refresh(self) -> None:
        dataset, settings = self.state.data, {FEATURE.key: self.model.feature}

        def work(progress: Progress) -> Summary:
            return summarise(dataset if dataset.classes else all_good(dataset, "all"), settings, progress)

        self.ask((dataset, settings), work)

    def show_found(self, found: Summary | None) -> None:
        if found is None:
            return self.plot.show_chart(None)
        places, data = range(len(found.dimensions))[:_MOST_PANELS], found.dataset
        more = f" These are the first {_MOST_PANELS} dimensions." * (len(found.dimensions) > _MOST_PANELS)
        words = f"With two classes, this page compares them. “Find kinds” looks for some.{more}"
        self.heading.set(f"How the {data.noun}s are distributed", words)
        self.plot.show_chart(classes_chart(data, found, places, self.model.options.bins, units.of))


class KindsView(DataPane):
    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model, "Looking for kinds")
        self.kinds: Kinds | None = None
        self._named: Dataset | None = None  # with the kinds as its classes
        self._of: object = None  # the samples that `kinds` is of
        left = Card("Every sample")
        self.plot, self.gallery = MapPlot(self.jobs, left), Gallery(self.jobs, 72)
        self.table = TextTable("Kinds", self._show_kind)
        self.number = named(QSpinBox(minimum=1, maximum=MOST_CLUSTERS), "Number of kinds")
        self.number.setSpecialValueText("As found")
        self.number.setKeyboardTracking(False)
        tip = "They count as model-labelled. Rename them at the left."
        self.use_button = button("Use as classes", self._use, tip=tip)
        self.unusual_button = button("Most unusual", self._show_unusual, "link")
        left.body.add((self.plot, 1))
        kinds = Card("Kinds", header=[self.number, self.use_button], body=[(self.table, 1)])
        self._samples = Card(header=[self.unusual_button], body=[(self.gallery, 1)])
        aside = holder((kinds, 1), (self._samples, 1), spacing=12)
        aside.setFixedWidth(theme.px(430))
        row_of(self.content, (left, 1), aside)
        self.number.valueChanged.connect(self.invalidate)
        self.plot.enclosed.connect(partial(self._show_samples, "Chosen on the map"))
        self.plot.chosen.connect(lambda index: self._show_samples("Chosen on the map", np.array([index])))

    def refresh(self) -> None:
        samples = [None if sample.excluded else sample.content for sample in self.state.data.samples]
        if samples != self._of:
            self._of, self.kinds = samples, None
            with QSignalBlocker(self.number):
                self.number.setValue(1)
        count, known = self.number.value(), self.kinds.terrain if self.kinds else None
        self.ask((samples, count), partial(_kinds, self.state.data, known, count if count > 1 else None))

    def show_found(self, found: tuple[Kinds, Dataset] | None) -> None:
        if found is None:
            self.plot.forget()
            self.gallery.set_samples(None)
            return
        kinds, dataset = self.kinds, self._named = found
        if self.number.value() > 1:
            finding = f", cut into {kinds.count} kinds"
            reason = "Any data can be cut so. Near points are alike."
        elif kinds.clear:
            finding = f" fall into {kinds.count} kinds"
            reason = "There are gaps between them. Near points are alike."
        else:
            finding = " form no clear kinds"
            reason = "They shade into each other. This is only one way to cut them."
        self.heading.set(f"The {dataset.noun}s{finding}", reason)
        self.number.setMaximum(min(MOST_CLUSTERS, len(kinds.terrain.anchors)))
        placed, sizes = kinds.terrain.placed, np.bincount(kinds.places)
        points = [
            (dataset.samples[i].name, dataset.samples[i].label, *at)
            for i, at in zip(placed.members, placed.points.tolist(), strict=True)
        ]
        self.plot.show_map(placed, dataset, lambda: [("sample", "model-made kind", "x", "y"), *points])
        rows = [(str(at + 1), f"{size:,}", ", ".join(kinds.marks(at))) for at, size in enumerate(sizes)]
        self.table.set_rows(("Kind", "Size", "What marks it"), rows)
        self._show_unusual()

    def forget(self) -> None:
        super().forget()
        self.kinds = self._named = self._of = None

    def _show_kind(self, place: int) -> None:
        if self.kinds:
            self._show_samples(f"Kind {place + 1}", self.kinds.terrain.members[self.kinds.places == place])

    def _show_unusual(self) -> None:
        if self.kinds:
            self._show_samples("Least like any other", self.kinds.terrain.unusual(_UNUSUAL))
            self.unusual_button.hide()

    def _show_samples(self, title: str, members: np.ndarray) -> None:
        self._samples.set_title(title)
        samples = self._named.samples if self._named else ()
        self.gallery.set_samples(self._named, members, lambda index: samples[index].label)
        self.unusual_button.show()

    def _use(self) -> None:
        assert self.kinds and self.state.dataset
        self.context.relabel(self.state.set_labelling, self.kinds.labelling(self.state.dataset))
        self.context.notifier.show("The kinds are now the classes.", "info", ("Undo", self.state.undo))


def _kinds(
    dataset: Dataset, known: Terrain | None, count: int | None, progress: Progress
) -> tuple[Kinds, Dataset]:
    comparing, clustering = progress.parts(4 * (not known), 1)
    kinds = Kinds.of(known or Terrain.of(dataset, {}, 0, comparing), count, 0, clustering)
    return kinds, dataset.with_labelling(kinds.labelling(dataset))


class StatisticsView(DataPane):
    """The table for the paper: every measure against all classes, and the chosen one's pairs of classes."""

    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model, "Testing every measurement")
        self.found: StatisticsTable | None = None
        self._rows: list[Row] = []
        self.table, self.pairs = TextTable("Statistics", self._row_chosen), TextTable("Pairs of classes")
        self.copy_button = button("Copy methods paragraph", self._copy, "link")
        self._all = Card(header=[self.copy_button], body=[(self.table, 1)])
        self._chosen = Card(body=[(self.pairs, 1)])
        column_of(self.content, (self._all, 3), (self._chosen, 2), spacing=12)
        self.exporter = PlotExporter(self._all, "Table of statistics", self._chart)

    def refresh(self) -> None:
        dataset, settings = self.state.data, {FEATURE.key: self.model.feature}
        self.ask((dataset.digest, dataset.tree, settings), partial(statistics_table, dataset, settings))

    def show_found(self, found: StatisticsTable | None) -> None:
        self.found = found
        self._rows = rows = sorted(found.rows if found else (), key=lambda row: (row.p_adjusted, -row.effect))
        if not found:
            return
        real = sum(row.p_adjusted < _LEVEL for row in rows)
        measured = counted(len(rows), "measurement")
        finding = f"The classes differ in {real} of {measured}, most in {rows[0].title}"
        self.heading.set(
            finding if real else "No measurement differs by more than chance",
            f"Corrected p allows for testing them all. Each {found.tested} counts once.",
        )
        names = [own.name for own in rows[0].classes][:_MOST_COLUMNS]
        more = " The export has all classes." * (len(rows[0].classes) > _MOST_COLUMNS)
        words = f"Each class's median, and its number of {found.tested}s. The effect runs from 0 to 1.{more}"
        self._all.set_title("All classes", words)
        headers = ["Measurement", "Effect (95% interval)", "p", "Corrected p", *names]
        self.table.set_rows(headers, list(map(_cells, rows)))
        self.table.selectRow(0)

    def _row_chosen(self, place: int) -> None:
        row = self._rows[place]
        words = "1 means that the first is always higher, and −1 that it is always lower."
        words = words if row.pairs else f"Given for up to {MOST_PAIRED} classes."
        self._chosen.set_title(f"{row.title}: each two classes", words)
        pairs = sorted(row.pairs, key=lambda pair: (pair.p_adjusted, -abs(pair.effect)))
        cells = [[one.a, one.b, _effect(one.effect, one.interval), _p(one.p_adjusted)] for one in pairs]
        self.pairs.set_rows(["First", "Second", "Effect (95% interval)", "Corrected p"], cells)

    def _chart(self) -> Chart | None:
        if not self.found:
            return None
        rows = [row for row in self._rows if row.effect >= 0]
        bars = [
            Bar(row.title, row.effect, f"p {_p(row.p_adjusted)}", ACCENT if row.p_adjusted < _LEVEL else PALE)
            for row in rows
        ]
        spans = [Line(row.interval, [place, place], INK) for place, row in enumerate(rows)]
        panel = bar_list(bars, "Effect (epsilon squared), with corrected p", Listing(), further=spans)
        return Chart([panel], self.found.methods, table=partial(self.found.cells, units.of))

    def _copy(self) -> None:
        assert self.found
        QGuiApplication.clipboard().setText(self.found.methods)
        self.context.notifier.show("Copied the methods paragraph of this table.", "info")


def _cells(row: Row) -> list[str]:
    tested = _effect(row.effect, row.interval), _p(row.p), _p(row.p_adjusted)
    factor = units.factor(row.dimension)
    medians = (f"{own.median * factor:.3g} ({own.n:,})" for own in row.classes[:_MOST_COLUMNS])
    return [units.title(row.dimension), *tested, *medians]


def _effect(effect: float, interval: tuple[float, float]) -> str:
    return "–" if math.isnan(effect) else f"{effect:z.2f} ({interval[0]:z.2f} to {interval[1]:z.2f})"


def _p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
