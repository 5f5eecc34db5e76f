"""The card with the confusion matrix, or with two runs' matrices, and the controls that choose them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent

from klgui.evaluation.cautions import score_cautions
from klgui.evaluation.results import RunResult, grade_scores
from klgui.exploration.explanations.leaderboard import percent, score_text
from klgui.exploration.explanations.matrices import VIEWS, Matrix
from klgui.figures.chart import Chart, Pointer, Table
from klgui.figures.matrices import confusion_chart, confusion_panel, rates
from klgui.storage.paper_tables import confusion_table
from klgui.ui.pages.results.settings import ResultsSettings
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, hbox, holder
from klgui.ui.widgets.controls import Choice, Segmented, zoom_buttons
from klgui.ui.widgets.labels import CENTRE, CTRL, ElidedLabel

_MOST_SEGMENTS = 4
_MOST_UNZOOMED = 12


class MatrixView(ChartView):
    """A confusion matrix to point at, click, fold and zoom. What is chosen is a cell, or a group's name."""

    def __init__(self, title: str) -> None:
        super().__init__(title, printed=self._with_caption, clickable=True, eager_tips=True)
        self.content: tuple[Matrix, str, Matrix | None] | None = None
        self.exporter.paper_table = lambda: self.content and confusion_table(*self.content)

    def set_matrix(self, matrix: Matrix | None, view: str = "rows", other: Matrix | None = None) -> None:
        """With `other`, the cells show the difference."""
        self.content, self.current = (matrix, view, other) if matrix else None, None
        if matrix is None:
            self.show_chart(None)
        else:
            panel = confusion_panel(matrix, view, other, matrix.rows.names, matrix.columns.names)
            self.show_chart(Chart([panel], tip=partial(_tip, matrix, other), zoom="ctrl"))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Home and self.content:
            self.chosen.emit((0, int(self.content[0].confusion.right[0])))
        else:
            super().keyPressEvent(event)

    def _with_caption(self) -> Chart | None:
        """Its caption takes a bootstrap, which a click must not wait for."""
        return self.content and replace(confusion_chart(*self.content), table=partial(_table, *self.content))


def caution_rows(result: RunResult) -> list[Sequence[object]]:
    """For the foot of an exported table of scores."""
    return [["warning", found.text] for found in score_cautions(result)]


def _table(matrix: Matrix, view: str, other: Matrix | None) -> Table:
    kind = VIEWS[view].replace("%", "shares").lower() + ", difference" * bool(other)
    values = matrix.values(view) - (other.values(view) if other else 0)
    yield f"true \\ predicted ({kind})", *matrix.columns.names, "recall"
    for name, own, rate in zip(matrix.rows.names, values, rates(matrix, other, True), strict=True):
        yield name, *map(_plain, own), _plain(rate)
    yield "precision", *map(_plain, rates(matrix, other, False)), ""
    for each in filter(None, (matrix, other)):
        yield from caution_rows(each.result)


def _plain(value: float) -> float | int | str:
    return "" if math.isnan(value) else int(value) if value == int(value) else float(value)


def _tip(matrix: Matrix, other: Matrix | None, pointer: Pointer) -> str:
    if isinstance(group := pointer.target, str):
        folded = group in matrix.rows.folded
        return f"Click to unfold {group}" if folded else f"Click to fold {group} into one class"
    if pointer.target:
        return _cell_tip(matrix, other, *pointer.target)
    place = round(max(pointer.x, pointer.y))
    return "" if other or place < 0 else _rate_tip(matrix, place, pointer.y > -1)


def _cell_tip(matrix: Matrix, other: Matrix | None, row: int, column: int) -> str:
    lines = [f"True: {matrix.rows.names[row]}", f"Predicted: {matrix.columns.names[column]}"]
    for prefix, each in (("First run: ", matrix), ("Second run: ", other)) if other else (("", matrix),):
        counts = each.confusion.counts
        count, across, down = counts[row, column], counts[row].sum(), counts[:, column].sum()
        shares = count and f" ({percent(count / across)} of the row, {percent(count / down)} of the column)"
        lines.append(f"{prefix}{count:,} of {across:,} tests{shares or ''}")
    return "\n".join(lines)


def _rate_tip(matrix: Matrix, place: int, of_row: bool) -> str:
    name, ends = (matrix.rows if of_row else matrix.columns).names[place], matrix.rate_interval(place, of_row)
    if ends is None:
        return f"{name}: never {'tested' if of_row else 'predicted'}"
    meaning = (
        "Recall, the share of it that was found" if of_row else "Precision, how often this answer was right"
    )
    rate = rates(matrix, None, of_row)[place]
    return f"{name}\n{meaning}: {score_text(rate)}\n95% interval: {' to '.join(map(score_text, ends))}"


class MatrixCard(Card):
    stage_chosen = Signal(str)
    chosen = Signal(object)  # a cell, or the name of a group to fold or unfold

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Confusion matrix")
        self.stages = Segmented({}, "Stage", self.stage_chosen)
        self.stage_list = Choice({}, "Stage", self.stage_chosen, letters=16)
        self.views = Segmented(VIEWS, "Cells show")
        self.pairing = Segmented({"sides": "Side by side", "difference": "Difference"}, "Comparison")
        self.first = MatrixView("Confusion matrix")
        self.second = MatrixView("Other run's confusion matrix")
        self.zoom_out, self.zoom_in = zoom_buttons(self.first.zoom_in, f"double-click, or {CTRL}+wheel")
        self._options: dict[str, str] = {}
        self._captions = [ElidedLabel("", "muted", align=CENTRE) for _ in range(2)]
        # Only some of the controls show at a time, and together they must not widen the window.
        self.setMinimumWidth(300)
        self.header.add(self.stages, self.stage_list, self.pairing).addStretch()
        self.header.add(self.zoom_out, self.zoom_in, self.views)
        self._second_pane = holder(self._captions[1], (self.second, 1), spacing=2)
        first_pane = holder(self._captions[0], (self.first, 1), spacing=2)
        self.body.add((hbox((first_pane, 1), (self._second_pane, 1)), 1))
        for view, twin in ((self.first, self.second), (self.second, self.first)):
            view.zoomed.connect(twin.set_zoom)
            view.chosen.connect(self.chosen)

    def show_matrices(
        self,
        options: dict[str, str],
        shown: ResultsSettings,
        matrix: Matrix,
        other: Matrix | None,
        *names: str,
    ) -> None:
        if options != self._options:
            self._options = options
            self.stages.set_options(options if len(options) <= _MOST_SEGMENTS else {})
        graded = None if other else grade_scores(matrix.result)
        title = "Confusion matrix" if len(options) == 1 and not other else ""
        self.set_title(title, graded.sentence if graded else "")
        self.stage_list.set_options(options, matrix.key)
        self.stages.set_value(matrix.key)
        self.views.set_value(shown.view)
        self.pairing.set_value(shown.pairing)
        self.pairing.setVisible(other is not None)
        beside, view = other is not None and self.pairing.value() == "sides", self.views.value()
        self.first.set_matrix(matrix, view, None if beside else other)
        self.second.set_matrix(other if beside else None, view)
        self.second.set_zoom(self.first.zoom)
        self._second_pane.setVisible(beside)
        unit = "tests" if view == "counts" else "points"
        difference = f"1st minus 2nd, in {unit}. Blue where the 1st does better, orange where the 2nd does."
        self._captions[0].say(f"1st: {names[0]}" if beside else difference if other else "")
        self._captions[1].setText(f"2nd: {names[1]}")
        for control in (self.zoom_in, self.zoom_out):
            control.setVisible(len(matrix.rows.names) > _MOST_UNZOOMED)
        self._offer_stages()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._offer_stages()

    def clear(self) -> None:
        self.first.set_matrix(None)
        self.second.set_matrix(None)

    def _offer_stages(self) -> None:
        """As a switch where there is room for one, and otherwise as a list."""
        beside = [tool for tool in (self.zoom_out, self.zoom_in, self.views) if not tool.isHidden()]
        wanted = sum(tool.sizeHint().width() + 6 for tool in (*self.stages.buttons.values(), *beside))
        fits = bool(self.stages.buttons) and self.pairing.isHidden() and wanted <= self.width()
        self.stages.setVisible(len(self._options) > 1 and fits)
        self.stage_list.setVisible(len(self._options) > 1 and not fits)
