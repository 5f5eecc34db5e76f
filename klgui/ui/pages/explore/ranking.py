"""The dimensions in order of how much they separate A from B, and whether the total is more than chance."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from klgui.exploration.distributions.contrast import MEASURES, Contrast
from klgui.exploration.distributions.significance import ROUNDS
from klgui.figures.chart import Chart, bars
from klgui.ui.pages.explore import wording
from klgui.ui.theme import theme
from klgui.ui.widgets.bar_list import Bar, BarList
from klgui.ui.widgets.containers import Card, Fold, scrolled
from klgui.ui.widgets.labels import Label, plain_tip
from klgui.ui.widgets.plot_export import PlotExporter


class _Bars(BarList):
    clicked = Signal(int)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.bars and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(min(int(event.position().y() // self._pitch()), len(self.bars) - 1))


class _Total(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.text = ""
        theme.changed.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(22))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(0, 0, self.width(), 1, QColor(theme.colours.border))
            painter.setFont(theme.font("muted", bold=True))
            painter.setPen(QColor(theme.colours.text))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignBottom, "Total")
            painter.drawText(
                self.rect(), Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight, self.text
            )


class RankingCard(Card):
    def __init__(self) -> None:
        super().__init__("What separates them")
        self.bars, self.total = _Bars("Ranking of dimensions"), _Total()
        self.bars.setCursor(Qt.CursorShape.PointingHandCursor)
        self.verdict = Label("", "muted", wrap=True)
        self.test = Fold("Is the difference real?", self.verdict)
        self.test.toggle.setObjectName("explore-test")
        self.test.toggle.setToolTip(
            plain_tip(
                f"Shuffles whole samples, or groups, between A and B, and redraws them, {ROUNDS} times each."
            )
        )
        area = scrolled(self.bars)
        area.setMinimumHeight(30)
        area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.body.setSpacing(4)
        self.body.addWidget(area, 1)
        self.body.addWidget(self.total)
        self.body.addWidget(self.test)
        self._table: tuple[Sequence[Contrast], Mapping[str, np.ndarray]] = ((), {})
        self._measure = self._between = ""
        self.exporter = PlotExporter(self, "What separates them", self._chart, self.rows)

    def draw(
        self, contrasts: Sequence[Contrast], values: Mapping[str, np.ndarray], measure: str, between: str
    ) -> None:
        """In the order given. `between` names A and B."""
        self._measure, self._between = measure, between
        self._table, own = (contrasts, values), values[measure]
        lengths, unit = own / max(own.max(), 1e-9), MEASURES[measure].unit
        self.bars.show_bars(
            [
                Bar(
                    one.dimension.caption, wording.number(value), length, tip=f"{unit}; click to see its plot"
                )
                for one, value, length in zip(contrasts, own.tolist(), lengths.tolist(), strict=True)
            ]
        )
        self.total.text = wording.amount(own.sum(), measure)
        self.total.update()

    def _chart(self) -> Chart | None:
        contrasts, values = self._table
        if not contrasts:
            return None
        measure, names = MEASURES[self._measure], [one.dimension.caption for one in contrasts]
        panel = bars(names, values[self._measure], f"{measure.title} ({measure.unit})")
        return Chart(
            [panel], f"How far each dimension separates {self._between}.", f"What separates {self._between}"
        )

    def rows(self) -> Iterator[Sequence[object]]:
        contrasts, values = self._table
        yield ["dimension", *(f"{name} ({MEASURES[name].unit})" for name in values)]
        for one, *figures in zip(contrasts, *(own.tolist() for own in values.values()), strict=True):
            yield [one.dimension.name, *figures]
