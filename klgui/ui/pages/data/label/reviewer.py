"""Keeps a review of the open data up to date, in the background."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.ui.context.app_context import AppContext
from klgui.ui.jobs import CANCELLED, Task

if TYPE_CHECKING:
    from klgui.review.findings import Review
    from klgui.review.likeness import Likeness


class Reviewer(QObject):
    """The samples are compared once, by a task of its own, which no label edit interrupts."""

    changed = Signal()

    def __init__(self, context: AppContext, parent: QObject) -> None:
        super().__init__(parent)
        self._state = context.state
        self._comparing = Task(
            context.jobs, self._compared, self, "Comparing the samples", on_stop=self._stop
        )
        self._updating = Task(context.jobs, self._reviewed, self, on_stop=self._stop)
        self.reset()

    def reset(self) -> None:
        self._comparing.forget()
        self._updating.forget()
        self.latest: Review | None = None
        self.side_by_side: np.ndarray | None = None
        self.stopped = ""  # why there will be no review until `resume`
        self._likeness: Likeness | None = None
        self._settings: Settings = {}

    @property
    def current(self) -> Review | None:
        """`latest`, if it is of the labels as they are now."""
        return self.latest if self.latest and self.latest.dataset is self._state.dataset else None

    def update(self) -> None:
        dataset, experiment = self._state.dataset, self._state.experiment
        # The network that was ticked on the Classify page helps here too.
        values = experiment.values if experiment else {}
        settings = {key: value for key, value in values.items() if key == "pretrained" and value}
        if settings != self._settings:
            self.reset()
            self._settings = settings
        if dataset is None or self.stopped or self._comparing.pending:
            return
        if self._likeness is None:
            self._comparing.start(partial(_compare, dataset, settings))
        else:
            self._updating.request(dataset, partial(_review, dataset, self._likeness))

    def resume(self) -> None:
        self.stopped = ""
        self._updating.forget()
        self.update()
        self.changed.emit()

    def _compared(self, found: tuple[Likeness, np.ndarray]) -> None:
        self._likeness, self.side_by_side = found
        self._updating.forget()
        self.update()

    def _reviewed(self, found: Review | None) -> None:
        if found is None:
            self._likeness = None
            self.update()
        else:
            self.latest = found
        self.changed.emit()

    def _stop(self, reason: str) -> None:
        self.stopped = "Comparing the samples was cancelled." if reason == CANCELLED else reason
        self.changed.emit()


def _compare(dataset: Dataset, settings: Settings, progress: Progress) -> tuple[Likeness, np.ndarray]:
    from klgui.review.likeness import Likeness

    likeness = Likeness.of(dataset, settings, 0, progress.part(0, 0.95))
    return likeness, likeness.side_by_side(progress.part(0.95, 1))


def _review(dataset: Dataset, likeness: Likeness, progress: Progress) -> Review | None:
    """None where samples were trimmed or taken back in, and so must be compared again."""
    from klgui.review.findings import review

    return review(dataset, likeness, progress) if likeness.covers(dataset) else None
