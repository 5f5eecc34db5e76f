"""A run under way: its confusion matrix so far, marked as partial. Nothing of it can be exported."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from klgui.core.text import counted
from klgui.evaluation.cautions import score_cautions
from klgui.evaluation.results import PartialRun
from klgui.exploration.explanations.matrices import END_TO_END, Matrix
from klgui.figures.captions import run_name
from klgui.ui.pages.results.matrix_card import MatrixView
from klgui.ui.widgets.containers import Banner, Card, column_of
from klgui.ui.widgets.labels import Heading


class PartialPane(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.heading, self.banner, self.card = Heading(), Banner(closable=False), Card()
        self.view = MatrixView("Partial confusion matrix")
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.view.group_toggled.connect(self._fold)
        self._run: PartialRun | None = None
        self._folded: set[str] = set()
        self.card.body.add((self.view, 1))
        column_of(self, self.heading, self.banner, (self.card, 1), spacing=12)

    def show_run(self, run: PartialRun | None) -> None:
        self._run = run
        if run is None or not self.isVisible():
            self.view.set_matrix(None)
            return
        result = run.so_far
        matrix = Matrix.of(result, END_TO_END, self._folded)
        self.heading.set(
            f"Partial result: {len(result.splits):,} of {run.splits:,} splits",
            f"{run_name(result)} is still running, so these numbers will change. You can explore meanwhile.",
        )
        self.banner.say_each([(found.text, ()) for found in score_cautions(result)], "warning")
        tests = counted(int(matrix.confusion.counts.sum()), "test")
        self.card.set_title("Partial confusion matrix", f"Counts of the {tests} so far.")
        self.view.set_matrix(matrix, "counts")

    def showEvent(self, event: QShowEvent) -> None:
        self.show_run(self._run)

    def _fold(self, group: str) -> None:
        self._folded ^= {group}
        self.show_run(self._run)
