"""Good against bad: the curves of a run, with its threshold as a handle to drag."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut

from klgui.evaluation.detection import Detection
from klgui.exploration.explanations.leaderboard import area_sentence, catch_words
from klgui.figures.chart import Pointer
from klgui.figures.scores import detection_chart
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import sentence_case


class DetectionPane(Card):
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
            QShortcut(
                QKeySequence(key), self.plot, partial(self._step, step), Qt.ShortcutContext.WidgetShortcut
            )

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
