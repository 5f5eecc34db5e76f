"""For each class, the model's score for a drawing and the drawing's divergences from it."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from klgui.exploration.explanations.leaderboard import percent
from klgui.models.drawing.judge import Verdict
from klgui.ui.theme import theme
from klgui.ui.widgets.bars import ColouredClass
from klgui.ui.widgets.painting import RIGHT, block, width_of, write

_HEADS = {"kl": "KL (nats)", "js": "JS (bits)", "emd": "Earth mover's"}
_LEAST_ROW, _MOST_ROW = 16, 34


class ClassTable(QWidget):
    """Rows keep the classes' order, so that they can be followed. Where not all fit, the best are shown."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Scores and divergences")
        self._classes: Sequence[ColouredClass] = ()
        self._verdict: Verdict | None = None

    def show_verdict(self, classes: Sequence[ColouredClass], verdict: Verdict | None) -> None:
        self._classes, self._verdict = classes, verdict
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 3 * theme.px(_LEAST_ROW))

    def paintEvent(self, event: QPaintEvent) -> None:
        verdict, colours = self._verdict, theme.colours
        ranks = verdict.ranks if verdict else list(range(len(self._classes)))
        shown = sorted(ranks[: self.height() // theme.px(_LEAST_ROW) - 1])
        step = min(self.height() / (len(shown) + 1), theme.px(_MOST_ROW))
        names = min(width_of((each.name for each in self._classes), bold=True) + 12, 0.25 * self.width())
        column, figure = width_of(_HEADS.values(), "small") + 8, theme.px(52)
        left = self.width() - len(_HEADS) * column
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            write(painter, QRectF(names, 0, left - names, step), "Score", colour=colours.muted, role="small")
            for place, head in enumerate(_HEADS.values()):
                write(
                    painter,
                    QRectF(left + place * column, 0, column, step),
                    head,
                    RIGHT,
                    colours.muted,
                    "small",
                )
            for row, index in enumerate(shown, 1):
                top, one, leads = row * step, self._classes[index], bool(verdict) and index == ranks[0]
                write(painter, QRectF(0, top, names - 6, step), one.name, bold=leads)
                bar = QRectF(names, top + step / 4, max(left - names - figure, 0), step / 2)
                block(painter, bar, colours.window, 3)
                if verdict is None:
                    continue
                bar.setWidth(bar.width() * verdict.scores[index])
                block(painter, bar, one.colour, 3)
                write(painter, QRectF(0, top, left, step), percent(verdict.scores[index]), RIGHT, bold=leads)
                for place, name in enumerate(_HEADS):
                    values, box = verdict.divergences[name], QRectF(left + place * column, top, column, step)
                    least = bool(index == values.argmin())
                    ink = colours.accent if least else colours.muted
                    write(painter, box, f"{values[index]:.3f}", RIGHT, ink, bold=least)
