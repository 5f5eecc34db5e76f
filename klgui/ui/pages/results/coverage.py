"""Accuracy against coverage, with the "not sure" threshold as a handle to drag."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen

from klgui.evaluation.coverage import CoverageCurve
from klgui.features.batch import evenly
from klgui.figures.chart import Axis, Chart, Dots, Line, Panel
from klgui.ui.theme import theme
from klgui.ui.widgets.painting import CENTRE, RIGHT, PaintedPlot, Table, block, line, ticks, write

_LEAST_COVERAGE = 0.02  # below it, a few decisions make the curve jump about


class CoveragePlot(PaintedPlot):
    moved = Signal(float)  # the threshold; 0 answers everything

    def __init__(self) -> None:
        super().__init__("coverage", "Accuracy against coverage")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.curve: CoverageCurve | None = None
        self.threshold = 0.0

    def set_curve(self, curve: CoverageCurve | None, threshold: float) -> None:
        self.curve, self.threshold = curve, threshold
        self.update()

    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(theme.px(46), theme.px(24), -theme.px(18), -theme.px(36))

    def draw(self, painter: QPainter) -> None:
        if not (curve := self.curve):
            return
        colours, area = theme.colours, self.area()
        steady = np.flatnonzero(curve.coverage >= _LEAST_COVERAGE)
        steady = np.append(steady[evenly(len(steady), 400)], steady[-1])
        low = max(float(curve.accuracy[steady].min()) - 0.03, 0.0)

        def at(coverage: float, accuracy: float) -> QPointF:
            height = max(accuracy - low, 0) / (1 - low) * area.height()
            return QPointF(area.left() + coverage * area.width(), area.bottom() - height)

        coverage, accuracy = curve.at(self.threshold)
        handle = at(coverage, accuracy if coverage else 1.0)
        block(painter, QRectF(QPointF(handle.x(), area.top()), area.bottomRight()), colours.warning_fill, 0)
        for value in ticks(low, 1, min(area.height() / theme.px(36), 8)):
            y = at(0, value).y()
            line(painter, (area.left(), y, area.right(), y), colours.border)
            write(
                painter,
                QRectF(0, y - 10, area.left() - 5, 20),
                f"{100 * value:.3g}%",
                RIGHT,
                colours.muted,
                "small",
            )
        for value in (0, 0.25, 0.5, 0.75, 1):
            box = QRectF(at(value, 0).x() - 30, area.bottom() + 2, 60, theme.px(16))
            write(painter, box, f"{value:.0%}", CENTRE, colours.muted, "small")
        top, bottom = QRectF(0, 0, self.width(), theme.px(16)), area.bottom() + theme.px(18)
        write(painter, top, "Accuracy of the answers given", colour=colours.muted, role="small")
        write(painter, top.translated(0, bottom), "Share answered (coverage)", CENTRE, colours.muted, "small")
        line(painter, (handle.x(), area.top(), handle.x(), area.bottom()), colours.muted)
        painter.setPen(QPen(QColor(colours.accent), 2))
        painter.drawPolyline([at(curve.coverage[place], curve.accuracy[place]) for place in steady])
        painter.setBrush(QColor(colours.card))
        painter.drawEllipse(handle, theme.px(6), theme.px(6))

    def chart(self) -> Chart | None:
        if not (curve := self.curve):
            return None
        steady, (coverage, accuracy) = curve.coverage >= _LEAST_COVERAGE, curve.at(self.threshold)
        marks = (
            Line(100 * curve.coverage[steady], 100 * curve.accuracy[steady]),
            Dots([100 * coverage], [100 * accuracy], label=f"at a threshold of {self.threshold:.2f}", size=5),
        )
        panel = Panel(marks, Axis("Share answered (%)", (0, 102)), Axis("Accuracy of the answers (%)"))
        return Chart([panel], "Accuracy when the least confident answers are withheld.")

    def table(self) -> Table:
        yield "threshold", "coverage", "accuracy"
        if curve := self.curve:
            yield from np.column_stack([curve.thresholds, curve.coverage, curve.accuracy]).tolist()

    def tip(self, point: QPointF) -> str:
        return "Drag to the left to answer “not sure” more often."

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._answer((event.position().x() - self.area().left()) / self.area().width())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Left: -0.05, Qt.Key.Key_Right: 0.05}.get(Qt.Key(event.key()))
        if step and self.curve:
            self._answer(self.curve.at(self.threshold)[0] + step, down=step < 0)
        else:
            super().keyPressEvent(event)

    def _answer(self, share: float, down: bool = False) -> None:
        if curve := self.curve:
            place = max(int(np.searchsorted(curve.coverage, share)) - down, 0)
            self.threshold = float(curve.thresholds[place]) if place < len(curve.coverage) - 1 else 0.0
            self.update()
            self.moved.emit(self.threshold)
