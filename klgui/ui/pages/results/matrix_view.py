"""A confusion matrix to point at, click, fold and zoom."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from klgui.evaluation.cautions import score_cautions
from klgui.evaluation.results import RunResult
from klgui.exploration.explanations.leaderboard import percent, score_text
from klgui.exploration.explanations.matrices import VIEWS, Matrix
from klgui.figures.chart import Cell, Chart, Pointer, Table
from klgui.figures.matrices import confusion_chart, confusion_panel, rates
from klgui.storage.paper_tables import confusion_table
from klgui.ui.widgets.chart.view import ChartView


class MatrixView(ChartView):
    cell_chosen = Signal(int, int)
    group_toggled = Signal(str)

    def __init__(self, title: str) -> None:
        super().__init__(title, printed=self._with_caption, clickable=True, eager_tips=True)
        self.content: tuple[Matrix, str, Matrix | None] | None = None
        self.exporter.paper_table = lambda: self.content and confusion_table(*self.content)
        self.chosen.connect(self._report)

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
            self.cell_chosen.emit(0, int(self.content[0].confusion.right[0]))
        else:
            super().keyPressEvent(event)

    def _report(self, target: Cell | str) -> None:
        if isinstance(target, str):
            self.group_toggled.emit(target)
        else:
            self.cell_chosen.emit(*target)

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
        shares = (
            f" ({percent(count / across)} of the row, {percent(count / down)} of the column)" if count else ""
        )
        lines.append(f"{prefix}{count:,} of {across:,} tests{shares}")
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
