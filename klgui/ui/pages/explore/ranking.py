"""The dimensions in order of how much they separate A from B, and whether the total is more than chance."""

from collections.abc import Mapping, Sequence

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from klgui.exploration.distributions.contrast import MEASURES, Contrast
from klgui.exploration.distributions.significance import ROUNDS
from klgui.figures.bars import Bar, bar_list, bar_tips
from klgui.figures.chart import Chart, Listing, Table
from klgui.ui.pages.explore import wording
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, Fold, scrolled
from klgui.ui.widgets.labels import Label, plain_tip
from klgui.ui.widgets.painting import RIGHT, write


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
            box = QRectF(self.rect()).adjusted(0, 6, 0, 0)
            write(painter, box, "Total", bold=True)
            write(painter, box, self.text, RIGHT, bold=True)


class RankingCard(Card):
    def __init__(self) -> None:
        super().__init__("What separates them")
        self.bars, self.total = ChartView("Ranking of dimensions", card=self, clickable=True), _Total()
        self.bars.exporter.set_name("What separates them")
        self.verdict = Label("", "muted", wrap=True)
        self.test = Fold("Is the difference real?", self.verdict)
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

    def draw(
        self, contrasts: Sequence[Contrast], values: Mapping[str, np.ndarray], measure: str, between: str
    ) -> None:
        """In the order given. `between` names A and B."""
        declared, own = MEASURES[measure], values[measure]

        def table() -> Table:
            yield ["dimension", *(f"{name} ({MEASURES[name].unit})" for name in values)]
            for one, *figures in zip(contrasts, *(each.tolist() for each in values.values()), strict=True):
                yield [one.dimension.name, *figures]

        bars = [
            Bar(
                one.dimension.caption,
                value,
                wording.number(value),
                tip=f"{declared.unit}; click to see its plot",
            )
            for one, value in zip(contrasts, own.tolist(), strict=True)
        ]
        panel = bar_list(bars, f"{declared.title} ({declared.unit})", Listing("above", (16, 50)))
        words = f"How far each dimension separates {between}.", f"What separates {between}"
        self.bars.show_chart(Chart([panel], *words, table=table, tip=bar_tips(bars)))
        self.total.text = wording.amount(own.sum(), measure)
        self.total.update()
