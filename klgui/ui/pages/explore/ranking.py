"""The dimensions in order of how much they separate A from B, and whether the total is more than chance."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from klgui.exploration.distributions.contrast import MEASURES, Contrasts
from klgui.exploration.distributions.significance import Tests
from klgui.figures.bars import HALF_BAR, Bar, bar_list, bar_tips
from klgui.figures.chart import ACCENT, INK, PALE, Chart, Line, Listing, Table
from klgui.ui.pages.explore import wording
from klgui.ui.pages.explore.model import ComparedSides
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, Fold, scrolled
from klgui.ui.widgets.labels import Label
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
            write(painter, box, "Added up", bold=True)
            write(painter, box, self.text, RIGHT, bold=True)


class RankingCard(Card):
    def __init__(self) -> None:
        super().__init__("What separates them", "A tick marks what chance gives")
        self.bars, self.total = ChartView("Ranking of dimensions", card=self, clickable=True), _Total()
        self.bars.exporter.set_name("What separates them")
        self.verdict = Label("", "muted", wrap=True)
        self.test = Fold("Is the difference real?", self.verdict)
        self.test.toggle.setToolTip("Shuffles whole samples, or groups, between A and B, and redraws them.")
        area = scrolled(self.bars)
        area.setMinimumHeight(30)
        area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.body.setSpacing(4)
        self.body.addWidget(area, 1)
        self.body.addWidget(self.total)
        self.body.addWidget(self.test)

    def draw(
        self, subject: ComparedSides, found: Contrasts, order: list[int], tests: Tests | None, measure: str
    ) -> None:
        declared, values, bars, ticks = MEASURES[measure], found.values[measure].tolist(), [], []
        for row, place in enumerate(order):
            tip, colour = "Click to see its plot", ACCENT
            if test := tests[measure][place] if tests else None:
                tip = f"{wording.verdict(test, measure)}\n{tip}"
                colour = ACCENT if test.stands_out else PALE
                ticks += [
                    (test.chance, row - 1.5 * HALF_BAR),
                    (test.chance, row + 1.5 * HALF_BAR),
                    (np.nan, np.nan),
                ]
            name, value = found.each[place].dimension.caption, values[place]
            bars.append(Bar(name, value, wording.number(value), colour, tip))
        chance = (
            [Line([x for x, _ in ticks], [y for _, y in ticks], INK, "chance", opacity=0.4, square=True)]
            if ticks
            else []
        )
        panel = bar_list(
            bars, f"{declared.title} ({declared.unit})", Listing("above", (24, 50)), None, chance
        )
        between = wording.both(subject)
        caption = f"How far each dimension separates {between}."
        caption += " A tick marks the mean after shuffling. Grey bars lie within chance." * bool(tests)
        table = partial(_table, subject, found, order, tests)
        self.bars.show_chart(Chart([panel], caption, table=table, tip=bar_tips(bars)))
        self.subline.setVisible(not subject.sides[0].single and not subject.sides[1].single)
        # Or 14 bits would stand beside the words that 1 bit is the most.
        most = f" of {len(values)}" * (declared.bound == 1 and not declared.ordered and len(values) > 1)
        self.total.text = f"{wording.number(sum(values))}{most} {declared.unit}"
        self.total.setVisible(len(values) > 1)
        self.total.update()


def _table(subject: ComparedSides, found: Contrasts, order: list[int], tests: Tests | None) -> Table:
    yield "a", "b", "dimension", "measure", "unit", "value", "95% from", "95% to", "chance", "p"
    for measure, values in found.values.items():
        rows = [(found.each[place].dimension.name, float(values[place]), place) for place in order]
        for name, value, place in (*rows, ("total", float(values.sum()), -1)):
            test = tests[measure][place] if tests else None
            tested = (test.low, test.high, test.chance, test.p_value) if test else ("",) * 4
            yield *subject.names, name, measure, MEASURES[measure].unit, value, *tested
