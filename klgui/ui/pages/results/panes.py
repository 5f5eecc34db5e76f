"""What the Results page can show in place of a run's matrix."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QWidget

from klgui.core.text import counted
from klgui.evaluation.cautions import score_cautions
from klgui.evaluation.detection import Detection
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.results import PartialRun
from klgui.exploration.explanations.leaderboard import area_sentence, catch_words
from klgui.exploration.explanations.matrices import END_TO_END, Matrix
from klgui.exploration.timeline import Answers, Timeline
from klgui.figures.captions import run_name
from klgui.figures.chart import Cell, Pointer
from klgui.figures.scores import detection_chart
from klgui.ui.explanation.explainer import Explainer, Refitter
from klgui.ui.explanation.panel import StretchCard
from klgui.ui.pages.results.matrix_card import MatrixView
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import STRETCH, Banner, Card, column_of, holder, row_of, scrolled
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Heading, sentence_case
from klgui.ui.widgets.timeline.view import TimeCard, ZoomableTimeline


class TimelinePane(QWidget):
    """When the run was right and wrong."""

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


class PartialPane(QWidget):
    """A run under way: its confusion matrix so far, marked as partial. Nothing of it can be exported."""

    def __init__(self) -> None:
        super().__init__()
        self.heading, self.banner, self.card = Heading(), Banner(closable=False), Card()
        self.view = MatrixView("Partial confusion matrix")
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.view.chosen.connect(self._fold)
        self._run: PartialRun | None = None
        self._folded: set[str] = set()
        self.card.body.add((self.view, 1))
        column_of(self, self.heading, self.banner, (self.card, 1), spacing=12)

    def show_run(self, run: PartialRun | None) -> None:
        self._run = run
        if run is None or not self.isVisible():
            self.view.set_matrix(None)
            return
        result = run.so_far
        matrix = Matrix.of(result, END_TO_END, self._folded)
        self.heading.set(
            f"Partial result: {len(result.splits):,} of {run.splits:,} splits",
            f"{run_name(result)} is still running, so these numbers will change. You can explore meanwhile.",
        )
        self.banner.say_each([(found.text, ()) for found in score_cautions(result)], "warning")
        tests = counted(int(matrix.confusion.counts.sum()), "test")
        self.card.set_title("Partial confusion matrix", f"Counts of the {tests} so far.")
        self.view.set_matrix(matrix, "counts")

    def showEvent(self, event: QShowEvent) -> None:
        self.show_run(self._run)

    def _fold(self, target: Cell | str) -> None:
        if isinstance(target, str):
            self._folded ^= {target}
            self.show_run(self._run)


class DetectionPane(Card):
    """Good against bad: the curves of a run, with its threshold as a handle to drag."""

    def __init__(self) -> None:
        super().__init__()
        self.detection: Detection | None = None
        self.threshold = 0.0
        self.plot = ChartView("ROC and precision-recall curves", clickable=True)
        self.reset = button("Back to the model's threshold", lambda: self._show(0.0), "link")
        self.header.add(self.reset)
        self.body.add((self.plot, 1))
        self.plot.dragged.connect(self._dragged)
        for key, step in ((Qt.Key.Key_Left, -0.01), (Qt.Key.Key_Right, 0.01)):
            move = partial(self._step, step)
            QShortcut(QKeySequence(key), self.plot, move, Qt.ShortcutContext.WidgetShortcut)

    @property
    def false_alarms(self) -> float | None:
        """The share that the user has dragged to, which a model then aims for."""
        return self.detection.at(self.threshold)[1] if self.detection and self.threshold else None

    def show_detection(self, detection: Detection | None) -> None:
        same = self.detection and detection and np.array_equal(self.detection.anomaly, detection.anomaly)
        self.detection = detection
        self._show(self.threshold if same else 0.0)

    def _show(self, threshold: float) -> None:
        self.threshold, found = threshold, self.detection
        self.reset.setVisible(bool(threshold))
        if not found:
            return self.plot.show_chart(None)
        aimed = "“Use this model” aims for these false alarms."
        advice = aimed if threshold else "Drag the ring to move the threshold."
        self.set_title(sentence_case(catch_words(found, threshold)), f"{area_sentence(found)} {advice}")
        self.plot.show_chart(replace(detection_chart(found, threshold), drag="point"))

    def _dragged(self, pointer: Pointer) -> None:
        assert self.detection
        thresholds, false, caught, precision = self.detection.curve
        x, y = (caught, precision) if pointer.panel else (false, caught)
        self._show(float(thresholds[np.hypot(100 * x - pointer.x, 100 * y - pointer.y).argmin()]))

    def _step(self, share: float) -> None:
        if self.detection:
            thresholds = self.detection.curve[0]
            step = np.sign(share) * np.ceil(abs(share) * len(thresholds))
            place = np.count_nonzero(thresholds > self.threshold) + step
            self._show(float(thresholds[int(np.clip(place, 0, len(thresholds) - 1))]))
