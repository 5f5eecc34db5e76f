"""Pictures that show what a measurement means: typical ones of A and B, and its two ends."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal

from klgui.data.dataset import Dimension
from klgui.exploration.distributions.leaning import Leaning
from klgui.figures.chart import Chart
from klgui.figures.samples import gallery_chart
from klgui.ui.pages.explore import wording
from klgui.ui.pages.explore.model import ExploreModel
from klgui.ui.theme import theme
from klgui.ui.units import units
from klgui.ui.widgets.containers import Card, hbox, vbox
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import ElidedLabel
from klgui.ui.widgets.plot_export import PlotExporter

_TILE = 120


class ExamplesCard(Card):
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
