"""Accuracy against coverage, with the "not sure" threshold as a handle to drag."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from klgui.evaluation.coverage import CoverageCurve
from klgui.features.batch import evenly
from klgui.figures.chart import WARNING_FILL, Area, Axis, Chart, Dots, Line, Panel, Pointer, Rule, handle
from klgui.ui.widgets.chart.view import ChartView

_LEAST_COVERAGE = 0.02  # below it, a few decisions make the curve jump about


class CoveragePlot(ChartView):
    moved = Signal(float)  # the threshold; 0 answers everything

    def __init__(self) -> None:
        super().__init__("Accuracy against coverage", clickable=True)
        self.curve: CoverageCurve | None = None
        self.threshold = 0.0
        self.dragged.connect(self._dragged)

    def set_curve(self, curve: CoverageCurve, threshold: float) -> None:
        self.curve, self.threshold = curve, threshold
        steady = np.flatnonzero(curve.coverage >= _LEAST_COVERAGE)
        steady = np.append(steady[evenly(len(steady), 400)], steady[-1])
        low, (coverage, accuracy) = max(100 * curve.accuracy[steady].min() - 3, 0), curve.at(threshold)
        x, y = 100 * coverage, max(100 * accuracy, low) if coverage else 100
        marks = (
            Area((x, 100), (low, low), (100, 100), WARNING_FILL, opacity=1),
            Rule(x),
            Line(100 * curve.coverage[steady], 100 * curve.accuracy[steady]),
            Dots([x], [y], label=f"at a threshold of {threshold:.2f}", size=5),
        )
        quarters = Axis(
            "Share answered (coverage)", (0, 100), ticks=[(n, f"{n}%") for n in range(0, 101, 25)]
        )
        ruled = Axis("Accuracy of the answers given", (low, 100), suffix="%", grid=True)
        across = Axis("Share answered (%)", (0, 102), brief=quarters)
        up = Axis("Accuracy of the answers (%)", (low, 101), brief=ruled)
        numbers = np.column_stack([curve.thresholds, curve.coverage, curve.accuracy])
        self.show_chart(
            Chart(
                [Panel(marks, across, up, aids=handle([x], [y]))],
                "Accuracy when the least confident answers are withheld.",
                table=lambda: [("threshold", "coverage", "accuracy"), *numbers.tolist()],
                tip=lambda _: "Drag to the left to answer “not sure” more often.",
                drag="point",
            )
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Left: -0.05, Qt.Key.Key_Right: 0.05}.get(Qt.Key(event.key()))
        if step and self.curve:
            self._answer(self.curve.at(self.threshold)[0] + step, down=step < 0)
        else:
            super().keyPressEvent(event)

    def _dragged(self, pointer: Pointer) -> None:
        self._answer(pointer.x / 100)

    def _answer(self, share: float, down: bool = False) -> None:
        if curve := self.curve:
            place = max(int(np.searchsorted(curve.coverage, share)) - down, 0)
            self.set_curve(curve, float(curve.thresholds[place]) if place < len(curve.coverage) - 1 else 0.0)
            self.moved.emit(self.threshold)
