"""In place of the matrix: when the run was right and wrong."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from klgui.evaluation.finished import FinishedRun
from klgui.exploration.timeline import Answers, Timeline
from klgui.ui.explanation.explainer import Explainer, Refitter
from klgui.ui.explanation.summary import StretchCard
from klgui.ui.widgets.containers import STRETCH, Card, holder, row_of, scrolled
from klgui.ui.widgets.timeline.view import TimeCard, ZoomableTimeline


class TimelinePane(QWidget):
    opened = Signal()  # the full explanation is wanted

    def __init__(self, explainer: Explainer, refitter: Refitter) -> None:
        super().__init__()
        self._refitter = refitter
        self._run: tuple[FinishedRun, Answers] | None = None
        self._chosen = np.empty(0, np.intp)
        self.timeline, self.stretch, self.times = ZoomableTimeline(), StretchCard(explainer), TimeCard()
        self.plot = self.timeline.plot
        beside = scrolled(holder(self.stretch, self.times, STRETCH, spacing=12))
        row_of(self, (Card(body=[(self.timeline, 1)]), 4), (beside, 2))
        self.plot.chosen.connect(self._choose)
        self.plot.opened.connect(self._open)
        self.stretch.summary.more.clicked.connect(self._open)

    def show_run(self, run: FinishedRun | None) -> None:
        if run is None:
            self._run = None
            self.plot.show_timeline(None, {})
            return
        if not self._run or self._run[0] is not run:
            same = self._run and self._run[0].result.samples == run.result.samples
            self._run, self._chosen = (run, Answers.of(run.result)), self._chosen[: None if same else 0]
            timeline = Timeline.of(run.tested, self._run[1].labels)
            colours = {leaf.name: leaf.colour for leaf in run.result.description.tree.active().leaves()}
            self.plot.show_timeline(timeline, colours)
            predicted = [stretch for band in timeline.bands for stretch in band.predicted]
            self.times.show_stretches(predicted, colours, "As predicted for the tested windows")
        self._choose(self._chosen)

    def _choose(self, samples: np.ndarray) -> None:
        assert self._run and self.plot.timeline
        self._chosen = samples
        self.plot.mark(samples)
        self.stretch.explain(self.plot.timeline, samples, *self._run, self._refitter)

    def _open(self) -> None:
        if self.stretch.summary.isVisible():
            self.opened.emit()
