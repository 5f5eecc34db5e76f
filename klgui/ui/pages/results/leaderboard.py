"""The runs in order, each with its interval, against chance."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QAction, QColor, QKeyEvent, QMouseEvent, QPainter

from klgui.evaluation.cautions import SCORE_CAUTIONS
from klgui.exploration.explanations.leaderboard import LeaderboardRow, percent, score_text, words_for
from klgui.figures.chart import Chart
from klgui.figures.scores import leaderboard_chart
from klgui.storage.paper_tables import PaperTable, leaderboard_table
from klgui.ui.theme import theme
from klgui.ui.widgets.painting import CENTRE, RIGHT, PaintedPlot, Table, block, line, ticks, width_of, write


class Leaderboard(PaintedPlot):
    """Signals carry a place in `board`."""

    chosen = Signal(int)
    compared = Signal(int)  # by a click with Ctrl or Shift
    removed = Signal(int)

    def __init__(self) -> None:
        super().__init__("leaderboard", "Leaderboard")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.board: Sequence[LeaderboardRow] = ()
        self.current, self.other = 0, -1
        self.exporter.paper_table = self._paper_table
        remove = QAction("Remove the selected run", self)
        remove.triggered.connect(lambda: self.removed.emit(self.current))
        self.exporter.own_actions.append(remove)

    def set_board(self, board: Sequence[LeaderboardRow], current: int, other: int) -> None:
        self.board, self.current, self.other = board, current, other
        self.setFixedHeight(int(self.row_box(len(board)).top()))
        self.setAccessibleDescription(self._summary(board[current]) if board else "")
        self.update()

    def row_box(self, place: int) -> QRectF:
        return QRectF(0, theme.px(24) + place * theme.px(26), self.width(), theme.px(26))

    def draw(self, painter: QPainter) -> None:
        if not self.board:
            return
        colours, gap = theme.colours, theme.px(16)
        titles = min(width_of((s.title for s in self.board), bold=True), self.width() // 3)
        mode = 10 + max(titles, theme.px(90)) + gap
        score = mode + max(width_of(map(self._mode, self.board)), theme.px(36)) + gap
        notes = width_of(map(self._note, self.board), "small") + 10
        left = score + theme.px(76)
        plot = QRectF(left, theme.px(22), self.width() - left - notes - 1.5 * gap, self.height())
        for place in {self.current, self.other} - {-1}:
            block(
                painter, self.row_box(place), colours.selection if place == self.current else colours.window
            )
        for x, text in ((10, "METHOD"), (mode, "MODE"), (score, "SCORE")):
            write(painter, QRectF(x, 0, theme.px(80), plot.top()), text, colour=colours.muted, role="section")
        low, scale = self._draw_scale(painter, plot)
        for place, row in enumerate(self.board):
            box = self.row_box(place)
            ink = colours.muted if row.outdated else colours.text
            for start, end, text, colour, bold in (
                (10, mode - gap, row.title, ink, place == self.current),
                (mode, score, self._mode(row), colours.muted, False),
                (score, left, score_text(row.result.balanced_accuracy), ink, place == self.current),
            ):
                write(
                    painter,
                    QRectF(start, box.top(), end - start, box.height()),
                    text,
                    colour=colour,
                    bold=bold,
                )
            warned = colours.warning if row.flag else colours.muted
            write(painter, box.adjusted(0, 0, -10, 0), self._note(row), RIGHT, warned, "small")
            values = (*row.interval, row.result.balanced_accuracy)
            first, last, dot = (plot.left() + (value - low) * scale for value in values)
            y, colour = (
                box.center().y(),
                colours.muted if row.outdated else colours.warning if row.flag else colours.accent,
            )
            if row.result.chance != self.board[self.current].result.chance:  # it has other classes
                own = plot.left() + (row.result.chance - low) * scale
                line(painter, (own, box.top() + 3, own, box.bottom() - 3), colours.muted)
            line(painter, (first, y, last, y), colour, 2)
            painter.setBrush(QColor(colour))
            painter.drawEllipse(QPointF(dot, y), theme.px(4), theme.px(4))

    def chart(self) -> Chart | None:
        return leaderboard_chart(self.board) if self.board else None

    def _paper_table(self) -> PaperTable | None:
        return leaderboard_table(self.board) if self.board else None

    def table(self) -> Table:
        yield (
            *(
                "method",
                "mode",
                "balanced accuracy",
                "low",
                "high",
                "accuracy",
                "accuracy low",
                "accuracy high",
            ),
            *("chance", "against the best", "test", "p", "seconds", "stages", "note"),
        )
        for s in self.board:
            result, test = s.result, (s.test.name, s.test.p_value) if s.test else ("", "")
            scores = (result.balanced_accuracy, *s.interval, result.accuracy, *s.accuracy_interval)
            yield (
                s.title,
                s.mode,
                *scores,
                result.chance,
                s.verdict,
                *test,
                result.seconds,
                s.stage_scores(len(s.stages)),
                " ".join(_doubts(s)),
            )

    def tip(self, point: QPointF) -> str:
        place = self._place_at(point)
        if place is None:
            return (
                "The score is balanced accuracy: the mean of the classes' recalls. Lines are 95% intervals."
            )
        hint = "\nCtrl+click compares it with the selected run." if place != self.current else ""
        return self._summary(self.board[place]) + hint

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (place := self._place_at(event.position())) is not None:
            both = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
            (self.compared if event.modifiers() & both else self.chosen).emit(place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        if step and 0 <= self.current + step < len(self.board):
            self.chosen.emit(self.current + step)
        else:
            super().keyPressEvent(event)

    def _draw_scale(self, painter: QPainter, plot: QRectF) -> tuple[float, float]:
        """Returns the score at the plot's left edge, and pixels per unit of score."""
        colours, chance = theme.colours, self.board[self.current].result.chance
        ends = [end for s in self.board for end in (*s.interval, s.result.chance)]
        low, high = max(min(ends) - 0.05, 0.0), min(max(ends) + 0.05, 1.0)
        scale = max(plot.width(), 1) / (high - low)
        marks = [(value, f"{value:.0%}") for value in ticks(low, high, plot.width() / theme.px(70))]
        for value, text in [*marks, (chance, "chance")]:
            x, own = round(plot.left() + (value - low) * scale) + 0.5, text == "chance"
            line(painter, (x, plot.top(), x, self.height()), colours.muted if own else colours.border)
            if own or abs(value - chance) * scale > theme.px(40):
                write(painter, QRectF(x - 50, 0, 100, plot.top()), text, CENTRE, colours.muted, "small")
        return low, scale

    def _mode(self, row: LeaderboardRow) -> str:
        """With each stage's score, as far as there is room. The tooltip has them all."""
        scores = list(map(percent, row.stages.values()))
        most = 4 if self.width() > theme.px(900) else 2
        return f"stages: {', '.join(scores[:most])}{'…' * (len(scores) > most)}" if scores else row.mode

    def _note(self, row: LeaderboardRow) -> str:
        note = row.verdict if len(self.board) > 1 else ""
        cautions = [f"⚠ {SCORE_CAUTIONS[found.code]}" for found in row.cautions[:1]]
        note = " · ".join(filter(None, [*cautions, row.flag if row.outdated else note]))
        if self.other >= 0 and row in (self.board[self.current], self.board[self.other]):
            return f"{note} · shown {'1st' if row is self.board[self.current] else '2nd'}"
        return note

    def _summary(self, row: LeaderboardRow) -> str:
        result = row.result
        lines = [
            row.name,
            "Balanced accuracy {} ({} to {})".format(
                *map(score_text, (result.balanced_accuracy, *row.interval))
            ),
            "Accuracy {} ({} to {})".format(*map(score_text, (result.accuracy, *row.accuracy_interval))),
            f"Balanced accuracy of {row.stage_scores(30)}" if row.stages else "",
            f"Against the best: {row.verdict} ({words_for(row.test)})" if row.test else "",
            f"Took {result.seconds:.1f} s",
            *_doubts(row),
        ]
        return "\n".join(filter(None, lines))

    def _place_at(self, point: QPointF) -> int | None:
        return next((place for place in range(len(self.board)) if self.row_box(place).contains(point)), None)


def _doubts(row: LeaderboardRow) -> list[str]:
    return [found.text for found in (row.why_outdated, *row.cautions) if found]
