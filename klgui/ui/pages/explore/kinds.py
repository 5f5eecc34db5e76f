"""Views that need no classes: the samples' distributions, and a map of the kinds among them."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.field_choice import all_good
from klgui.exploration.distributions.summary import Summary, summarise
from klgui.features.extractor import FEATURE
from klgui.figures.histograms import classes_chart
from klgui.review.kinds import MOST_CLUSTERS, Kinds, Terrain
from klgui.ui.pages.explore.map_plot import MapPlot
from klgui.ui.pages.explore.model import ExploreModel
from klgui.ui.pages.explore.view import DataPane
from klgui.ui.theme import theme
from klgui.ui.units import units
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, column_of, holder, row_of
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import named
from klgui.ui.widgets.table import TextTable

_MOST_PANELS, _UNUSUAL = 12, 12


class OverallView(DataPane):
    """In place of A against B, while there are fewer than two classes."""

    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model, "Measuring")
        self.plot = ChartView("Distributions of all samples")
        column_of(self.content, Card(body=[(self.plot, 1)]))

    def refresh(self) -> None:
        if dataset := self.state.dataset:
            settings = {FEATURE.key: self.model.feature}
            self.ask((dataset, settings), partial(_overall, dataset, settings))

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
        if dataset := self.state.dataset:
            samples = [None if sample.excluded else sample.content for sample in dataset.samples]
            if samples != self._of:
                self._of, self.kinds = samples, None
                with QSignalBlocker(self.number):
                    self.number.setValue(1)
            count, known = self.number.value(), self.kinds.terrain if self.kinds else None
            self.ask((samples, count), partial(_kinds, dataset, known, count if count > 1 else None))

    def show_found(self, found: tuple[Kinds, Dataset] | None) -> None:
        if found is None:
            self.plot.forget()
            self.gallery.set_samples(None)
            return
        kinds, dataset = self.kinds, self._named = found
        if self.number.value() > 1:
            finding, reason = (
                f", cut into {kinds.count} kinds",
                "Any data can be cut so. Near points are alike.",
            )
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


def _overall(dataset: Dataset, settings: Settings, progress: Progress) -> Summary:
    return summarise(dataset if dataset.classes else all_good(dataset, "all"), settings, progress)


def _kinds(
    dataset: Dataset, known: Terrain | None, count: int | None, progress: Progress
) -> tuple[Kinds, Dataset]:
    comparing, clustering = progress.parts(4 * (not known), 1)
    kinds = Kinds.of(known or Terrain.of(dataset, {}, 0, comparing), count, 0, clustering)
    return kinds, dataset.with_labelling(kinds.labelling(dataset))
