"""The samples behind the plots: those picked by a range or a lasso, and typical ones."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from klgui.core.progress import Progress
from klgui.data.dataset import Dimension, Motion
from klgui.exploration.distributions.leaning import Leaning
from klgui.exploration.distributions.ranges import ValueRange, lit_image, rows_within
from klgui.exploration.distributions.summary import Summary
from klgui.figures.chart import GREY, Chart, Dots, Panel
from klgui.figures.pictures import picture_chart, to_rgba
from klgui.figures.samples import gallery_chart, track_lines
from klgui.ui.context.state import Side
from klgui.ui.jobs import Task
from klgui.ui.pages.explore import wording
from klgui.ui.pages.explore.model import ExploreModel
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, hbox, vbox
from klgui.ui.widgets.controls import SEARCH_FROM, button, search_field
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import ElidedLabel
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.wording import units

_MOST_POINTS = 2000
_TILE = 120


class SamplePanel(Card):
    """A close look at one of some samples, and the offer to make it A or B."""

    closed = Signal()

    def __init__(self, model: ExploreModel) -> None:
        super().__init__()
        self._model = model
        self._members = np.empty(0, np.intp)
        self._span: ValueRange | None = None
        self._notes: Mapping[int, str] = {}
        self.close_button = button("Close", self.dismiss, "link")
        self.close_up, self.name = ChartView("The chosen sample", has_table=False), ElidedLabel("", "muted")
        self.use = {side: button(f"Use as {side.upper()}", partial(self._use, side), "link") for side in "ab"}
        self.search, self.gallery = search_field("Find a sample", self._filter), Gallery(model.jobs, 78)
        self._looking = Task(model.jobs, self.close_up.show_chart, self, on_stop=self.name.setText)
        self.header.add(self.close_button)
        row = hbox((self.name, 1), *self.use.values(), spacing=2)
        self.body.add((self.close_up, 2), row, self.search, (self.gallery, 3))
        self.exporter = PlotExporter(self, "Chosen samples", lambda: self.gallery.chart(self.rows))
        self.gallery.selected.connect(self._look_at)
        model.emptied.connect(self.dismiss)
        model.state.dataset_changed.connect(self.dismiss)
        self.hide()

    def show_samples(
        self,
        title: str,
        subline: str,
        members: np.ndarray,
        span: ValueRange | None = None,
        notes: Mapping[int, str] | None = None,
    ) -> None:
        """`notes` caption the samples in place of their classes."""
        self._members, self._span, self._notes = members, span, notes or {}
        self.set_title(title, subline)
        self.search.clear()
        self.search.setVisible(len(members) >= SEARCH_FROM)
        self.show()
        self._filter()

    def dismiss(self) -> None:
        self._members, self._notes = self._members[:0], {}
        self._looking.forget()
        self.close_up.show_chart(None)
        self.gallery.set_samples(None)
        self.hide()
        self.closed.emit()

    def rows(self) -> list[list[str]]:
        dataset = self._model.state.data
        samples = [dataset.samples[index] for index in self.gallery.indices]
        return [["sample", "label"], *([sample.name, sample.label] for sample in samples)]

    def _filter(self) -> None:
        dataset, wanted = self._model.state.dataset, self.search.text().strip().casefold()
        if dataset is None:
            return
        shown = [at for at in self._members.tolist() if wanted in dataset.samples[at].name.casefold()]
        self.gallery.set_samples(dataset, shown, self._notes.__getitem__ if self._notes else None)
        self.close_up.setVisible(bool(shown) and dataset.kind != "table")
        self.name.setText("")
        for link in self.use.values():
            link.setVisible(bool(shown))
        if shown:
            self.gallery.select(shown[0])

    def _look_at(self, index: int) -> None:
        if summary := self._model.summary:
            self.name.setText(summary.names[index])
            if self._looking.request((index, self._span), partial(_look, summary, index, self._span)):
                self.close_up.show_chart(None)

    def _use(self, side: str) -> None:
        if (index := self.gallery.current()) is not None and self._model.summary:
            self._model.state.set_sides(**{side: Side(self._model.summary.names[index], index)})
            self._model.set(view="distributions")


def _look(summary: Summary, index: int, span: ValueRange | None, progress: Progress) -> Chart | None:
    """An image with its windows in the range lit, or a track with its moments in the range marked."""
    content = summary.batch.contents[index]
    if summary.extractor.on_images:
        return picture_chart(to_rgba(lit_image(summary, index, span)))
    if not isinstance(content, Motion):
        return None
    inside = rows_within(summary, index, span) if span else np.zeros(len(content.time), bool)
    x, y = content.position[inside, :, :2].reshape(-1, 2).T
    lines = track_lines(content, GREY, 1.0, slice(None, None, len(inside) // _MOST_POINTS + 1))
    return Chart([Panel([*lines, Dots(x, y, size=2.5, most=_MOST_POINTS)], to_scale=True)])


class ExamplesCard(Card):
    """Pictures that show what a measurement means: typical ones of A and B, and its two ends."""

    opened = Signal(str, object)  # a set's title, and its samples with the clicked one first

    def __init__(self, model: ExploreModel) -> None:
        super().__init__()
        self._model = model
        self._shown: Leaning | None = None
        self.titles = [ElidedLabel("", "muted") for _ in range(4)]
        self.galleries = [Gallery(model.jobs, _TILE, "") for _ in self.titles]
        self.body.add(row := hbox(spacing=12))
        for title, gallery in zip(self.titles, self.galleries, strict=True):
            gallery.selected.connect(partial(self._open, title, gallery))
            row.add((vbox(title, gallery, spacing=3), 1))
        PlotExporter(self, "Typical and extreme pictures", self._chart, has_table=False)
        self.hide()

    def fit(self, height: int) -> None:
        """In a view of that height. Each gallery has one row, with as many as fit."""
        for gallery in self.galleries:
            gallery.set_one_row(min(_TILE, round(height / theme.scale / 5)))

    def show_examples(self, dimension: Dimension | None = None, leaning: Leaning | None = None) -> None:
        if leaning is self._shown:
            return
        self._shown, subject = leaning, self._model.subject
        if not (leaning and dimension and subject):
            self.set_title(" ")
            for title, gallery in zip(self.titles, self.galleries, strict=True):
                title.setText("")
                gallery.set_samples(None)
            return
        self.set_title(units.title(dimension))
        typical = (s.name if s.single else f"Typical {wording.called(s.name)}" for s in subject.sides)
        texts = (*typical, "Lowest", "Highest")
        for title, gallery, text, values in zip(
            self.titles, self.galleries, texts, leaning.examples, strict=True
        ):
            title.setText(text)
            captions = {index: wording.plain(value) for index, value in values.items()}
            gallery.set_samples(self._model.state.dataset, values, captions.__getitem__)

    def _chart(self) -> Chart | None:
        if not (self._shown and (dataset := self._model.state.dataset)):
            return None
        firsts = [next(iter(values.items())) for values in self._shown.examples]
        chart = gallery_chart(dataset, [index for index, _ in firsts])
        panels = [
            replace(panel, remark=f"{title.text()}: {wording.plain(value)}")
            for panel, title, (_, value) in zip(chart.panels, self.titles, firsts, strict=True)
        ]
        return replace(chart, panels=panels, caption=f"{self.title.text()}: typical and extreme pictures.")

    def _open(self, title: ElidedLabel, gallery: Gallery, index: int) -> None:
        self.opened.emit(title.text(), sorted(gallery.indices.tolist(), key=lambda own: own != index))
