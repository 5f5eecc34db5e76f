"""The selected objects in their image, among the others."""

from functools import partial
from typing import Any

import numpy as np

from klgui.core.progress import Progress
from klgui.core.text import levels
from klgui.data.dataset import Dataset
from klgui.data.images.pictures import preview
from klgui.figures.objects import Shapes, scene_chart, shapes_in
from klgui.figures.pictures import to_rgba
from klgui.ui.context.app_context import AppContext
from klgui.ui.task import Task
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card

_SIDE = 768  # pixels


class SceneCard(Card):
    """It shows while all that is selected lies in one image. A click on another object selects that."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._state = context.state
        self._scene: tuple[str, np.ndarray, Shapes] | None = None
        self._reading = Task(context.jobs, self._arrived, self, on_stop=partial(self.set_title, "Not shown"))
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
        if self._reading.request(image := images.pop(), partial(_read, dataset, image)):
            self._scene = None
            self.set_title(levels(image)[-1])
        self.view.show_chart(self._scene and scene_chart(dataset, *self._scene, set(selection)))

    def _arrived(self, scene: tuple[str, np.ndarray, Shapes]) -> None:
        self._scene = scene
        self.refresh()


def _read(dataset: Dataset, image: str, progress: Progress) -> tuple[str, np.ndarray, Shapes]:
    picture: Any = dataset.sources[image].content
    return image, to_rgba(preview(picture, min(max(picture.extent), _SIDE))), shapes_in(dataset, image)
