"""The Results page's rankings: the runs, each with its interval and against chance, and plain shares."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent

from klgui.evaluation.cautions import SCORE_CAUTIONS
from klgui.exploration.explanations.leaderboard import LeaderboardRow, p_text, percent, score_text, words_for
from klgui.figures.bars import Bar, bar_list, bar_tips
from klgui.figures.chart import (
    GREY,
    INK,
    SELECTED,
    WARNING,
    WELL,
    Axis,
    Chart,
    Column,
    Listing,
    Pointer,
    Rule,
    Styled,
    Table,
)
from klgui.figures.scores import leaderboard_chart
from klgui.storage.paper_tables import PaperTable, leaderboard_table
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, scrolled
from klgui.ui.widgets.controls import menu_action
from klgui.ui.widgets.labels import CTRL

ROW = 26  # pixels
_SCORE_TIP = "The score is balanced accuracy: the mean of the classes' recalls. Lines are 95% intervals."
_HEADER = (
    *("method", "mode", "balanced accuracy", "low", "high", "accuracy", "accuracy low", "accuracy high"),
    *("chance", "against the best", "test", "p", "seconds", "stages", "classes", "note"),
)
_MOST_IN_FIGURE = 20


class Leaderboard(ChartView):
    """Signals carry a place in `board`."""

    compared = Signal(int)  # by a click with Ctrl or Shift
    removed = Signal(int)

    def __init__(self) -> None:
        super().__init__("Leaderboard", clickable=True)
        self.board: Sequence[LeaderboardRow] = ()
        self.other = -1
        self.exporter.paper_table = self._paper_table
        remove = menu_action(self, "Remove the selected run", lambda: self.removed.emit(self.current))
        self.exporter.own_actions.append(remove)

    def set_board(self, board: Sequence[LeaderboardRow], current: int, other: int) -> None:
        self.board, self.current, self.other = board, current, other
        if not board:
            self.show_chart(None)
            return
        chart = leaderboard_chart(board)
        (panel,) = chart.panels

        def styled(texts: Sequence[str]) -> list[Styled]:
            inks = [GREY if row.outdated else INK for row in board]
            return [Styled(text, inks[place], place == current) for place, text in enumerate(texts)]

        staged = any(row.result.description.hierarchical for row in board)
        warned = (WARNING if row.outdated or self._caution(row) else GREY for row in board)
        notes = list(map(Styled, map(self._note, board), warned))
        columns = [Column("MODE", list(map(self._mode, board)), leading=True)] * staged
        columns += [Column("SCORE", styled(panel.values), leading=True), Column("", notes)]
        bands = {other: WELL, current: SELECTED} if other >= 0 else {current: SELECTED}
        ends = [100 * end for row in board for end in (*row.interval, row.result.chance)]
        across = Axis(limits=(max(min(ends) - 5, 0), min(max(ends) + 5, 100)), suffix="%", grid=True)
        panel = replace(
            panel,
            x=replace(panel.x, brief=across),
            y=replace(panel.y, brief=Axis("METHOD", names=styled([row.title for row in board]))),
            aids=[Rule(100 * board[current].result.chance, label="chance")],
            listing=Listing(heights=(ROW, ROW), columns=columns, bands=bands, scale_on_top=True),
        )
        self.show_chart(replace(chart, panels=[panel], table=self._table, tip=self._row_tip))
        self.setAccessibleDescription(self._summary(board[current]))

    def choose(self, target: int, keys: Qt.KeyboardModifier) -> None:
        both = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
        (self.compared if keys & both else self.chosen).emit(target)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """The menu acts on the run that it was opened on."""
        super().mousePressEvent(event)
        right = event.button() == Qt.MouseButton.RightButton
        if right and self.chart and (row := self.pointer_at(event.position()).target) is not None:
            self.chosen.emit(row)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self.chart:
            self.set_board(self.board, self.current, self.other)

    def _paper_table(self) -> PaperTable | None:
        return leaderboard_table(self.board) if self.board else None

    def _table(self) -> Table:
        yield _HEADER
        for s in self.board:
            result, test = s.result, (s.test.name, s.test.p_value) if s.test else ("", "")
            scores = (result.balanced_accuracy, *s.interval, result.accuracy, *s.accuracy_interval)
            ranked = s.title, s.mode, *scores, result.chance, s.verdict, *test, result.seconds
            yield *ranked, s.stage_scores(len(s.stages)), "; ".join(result.classes), " ".join(_doubts(s))

    def _row_tip(self, pointer: Pointer) -> str:
        if (place := pointer.target) is None:
            return _SCORE_TIP
        hint = f"\n{CTRL}+click compares it with the selected run." if place != self.current else ""
        return self._summary(self.board[place]) + hint

    def _mode(self, row: LeaderboardRow) -> str:
        """With each stage's score, as far as there is room. The tooltip has them all."""
        scores = list(map(percent, row.stages.values()))
        most = 4 if self.width() > theme.px(900) else 2
        return f"stages: {', '.join(scores[:most])}{'…' * (len(scores) > most)}" if scores else row.mode

    def _caution(self, row: LeaderboardRow) -> str:
        """What holds for every run is said once, in the banner above."""
        shared = set.intersection(*({found.code for found in each.cautions} for each in self.board))
        own = (found.code for found in row.cautions if found.code not in shared)
        return next((f"⚠ {SCORE_CAUTIONS[code]}" for code in own), "")

    def _note(self, row: LeaderboardRow) -> str:
        note = row.verdict if len(self.board) > 1 else ""
        note += f" ({p_text(row.test)})" if row.test and not row.test.too_few else ""
        note = " · ".join(filter(None, [self._caution(row), row.flag if row.outdated else note]))
        if self.other >= 0 and row in (self.board[self.current], self.board[self.other]):
            return f"{note} · shown {'1st' if row is self.board[self.current] else '2nd'}"
        return note

    def _summary(self, row: LeaderboardRow) -> str:
        result = row.result
        lines = [
            row.name,
            f"Balanced accuracy {_with_interval(result.balanced_accuracy, row.interval)}",
            f"Accuracy {_with_interval(result.accuracy, row.accuracy_interval)}",
            f"Balanced accuracy of {row.stage_scores(30)}" if row.stages else "",
            f"Against the best: {row.verdict} ({words_for(row.test)})" if row.test else "",
            f"Took {result.seconds:.1f} s",
            *_doubts(row),
        ]
        return "\n".join(filter(None, lines))


class LeaderboardCard(Card):
    def __init__(self, leaderboard: Leaderboard) -> None:
        super().__init__()
        self._leaderboard, self._area = leaderboard, scrolled(leaderboard)
        self.body.add(self._area).setContentsMargins(6, 4, 6, 6)

    def fit(self, height: int) -> None:
        """In a page of that height. A long board scrolls, and shows half a row more to say so."""
        rows, count = max(int(0.24 * height - theme.px(24)) // theme.px(ROW), 2), len(self._leaderboard.board)
        wanted = count if count <= rows + 1 else rows + 0.5
        self.setFixedHeight(round(theme.px(24) + wanted * theme.px(ROW)) + 12)

    def reveal(self, place: int) -> None:
        self._area.ensureVisible(0, theme.px(24 + (place + 0.5) * ROW), 0, theme.px(14))


def _doubts(row: LeaderboardRow) -> list[str]:
    return [found.text for found in (row.why_outdated, *row.cautions) if found]


def _with_interval(score: float, interval: Sequence[float]) -> str:
    return f"{score_text(score)} ({' to '.join(map(score_text, interval))})"


class ShareRanking(ChartView):
    """Each caption lies on its bar."""

    def __init__(self, title: str, headers: tuple[str, str], clickable: bool = False) -> None:
        super().__init__(title, printed=lambda: self._chart(_MOST_IN_FIGURE), clickable=clickable)
        self._headers = headers
        self._shares: Sequence[tuple[str, float, str]] = ()

    def set_shares(self, shares: Sequence[tuple[str, float, str]]) -> None:
        """Each with its caption before it, and its tooltip after."""
        self._shares = shares
        self.show_chart(self._chart(len(shares)))

    def _chart(self, most: int) -> Chart | None:
        if not self._shares:
            return None
        shown = self._shares[:most]
        bars = [Bar(name, 100 * share, Styled(percent(share), INK), tip=tip) for name, share, tip in shown]
        longest = 100 * max(share for _, share, _ in self._shares) or 100
        panel = bar_list(bars, f"{self._headers[1].capitalize()} (%)", Listing("over", (29, 29)), longest)
        table = [self._headers, *(one[:2] for one in self._shares)]
        return Chart([panel], f"{self.accessibleName()}.", table=lambda: table, tip=bar_tips(bars))
