"""An image large, with each of its channels and its outlines, and objects in their image."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QScrollArea, QWidget

from klgui.core.progress import Progress
from klgui.core.text import levels
from klgui.data.dataset import Dataset
from klgui.data.images.pictures import full_size, preview
from klgui.figures.chart import Chart
from klgui.figures.objects import Shapes, marked_chart, part_lines, scene_chart, shapes_in
from klgui.figures.pictures import to_rgba
from klgui.ui.context.app_context import AppContext
from klgui.ui.jobs import Jobs, Task
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, column_of
from klgui.ui.widgets.controls import Choice, Segmented, button, tick_box
from klgui.ui.widgets.labels import CENTRE, Heading

_SIDE = 768  # pixels
_Scene = tuple[str, np.ndarray, Shapes]


class SampleViewer(QDialog):
    def __init__(self, dataset: Dataset, index: int, jobs: Jobs, parent: QWidget) -> None:
        super().__init__(parent)
        sample = dataset.samples[index]
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"{sample.name} – klgui")
        self._charts: dict[str, Chart] = {}
        self.heading, self.view = Heading(sample.name, "Reading…"), ChartView(sample.name, has_table=False)
        self.channel = Choice({}, "Channel", self._show, letters=14)
        self.zoom = Segmented({"fit": "Fit", "own": "100%"}, "Size", self._show)
        self.outlines = tick_box("Outlines", self._show)
        self.outlines.setChecked(True)
        self.outlines.hide()
        self.channel.hide()
        self.heading.add(self.outlines, self.channel, self.zoom, button("Close", self.close))
        area = QScrollArea(widgetResizable=True, alignment=CENTRE)
        area.setWidget(self.view)
        column_of(self, self.heading, (area, 1), spacing=6, margins=None)
        self.resize(QSize(860, 760).boundedTo(parent.window().size() * 0.92))
        reading = Task(jobs, self._arrived, self, on_stop=self.heading.subline.setText)
        reading.start(partial(_read, dataset, index))

    def _arrived(self, charts: dict[str, Chart]) -> None:
        self._charts = charts
        self.channel.set_options({title: title for title in charts})
        self.channel.setVisible(len(charts) > 1)
        self._show()

    def _show(self) -> None:
        if (chart := self._charts.get(self.channel.value())) is None:
            return
        image: Any = (panel := chart.panels[0]).marks[0]
        stretched = " Each channel's contrast is stretched for this view only." * (len(self._charts) > 2)
        size, own = QSize(image.pixels.shape[1], image.pixels.shape[0]), self.zoom.value() == "own"
        self.heading.subline.setText(f"{size.width():,} × {size.height():,} pixels.{stretched}")
        self.outlines.setVisible(len(panel.marks) > 1)
        marks = panel.marks if self.outlines.isChecked() else [image]
        legend = chart.legend if self.outlines.isChecked() and not own else ""  # it would take pixels
        self.view.show_chart(replace(chart, panels=[replace(panel, marks=marks)], legend=legend))
        self.view.setMinimumSize(size if own else QSize(0, 0))
        self.view.setMaximumSize(size if own else self.maximumSize())


def _read(dataset: Dataset, index: int, progress: Progress) -> dict[str, Chart]:
    picture: Any = (sample := dataset.samples[index]).content
    lines = part_lines(picture, dataset)
    charts = {name: marked_chart(picture, to_rgba(own), lines) for name, own in full_size(picture).items()}
    if not sample.piece or dataset.noun != "object":
        return charts
    whole: Any = dataset.sources[image := sample.piece.source].content
    pixels = to_rgba(next(iter(full_size(whole).values())))
    scene = scene_chart(dataset, image, pixels, shapes_in(dataset, image), {index})
    return {"In its image": scene, "By itself": charts.pop(next(iter(charts))), **charts}


class SceneCard(Card):
    """The selected objects in their image, while they lie in one. A click on another object selects that."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._state = context.state
        failed = partial(self.set_title, "Not shown")
        self._reading: Task[_Scene] = Task(context.jobs, lambda _: self.refresh(), self, on_stop=failed)
        self.view = ChartView("Objects in their image", card=self, clickable=True, has_table=False)
        self.view.setFixedHeight(240)
        self.body.addWidget(self.view)
        self.view.chosen.connect(lambda index: self._state.select({index} & set(self._state.shown())))
        self._state.selection_changed.connect(self.refresh)
        self._state.dataset_changed.connect(self._reading.forget)
        self._state.dataset_changed.connect(self.refresh)

    def refresh(self) -> None:
        dataset, selection = self._state.dataset, self._state.selection.tolist()
        pieces = [dataset.samples[i].piece for i in selection] if dataset and dataset.noun == "object" else []
        images = {piece.source for piece in pieces if piece}
        self.setVisible(len(images) == 1)
        if not dataset or len(images) != 1 or not self._state.has_data:
            return
        if self._reading.request(image := images.pop(), partial(_read_scene, dataset, image)):
            self.set_title(levels(image)[-1])
        scene = self._reading.current
        self.view.show_chart(scene and scene_chart(dataset, *scene, set(selection)))


def _read_scene(dataset: Dataset, image: str, progress: Progress) -> _Scene:
    picture: Any = dataset.sources[image].content
    return image, to_rgba(preview(picture, min(max(picture.extent), _SIDE))), shapes_in(dataset, image)
