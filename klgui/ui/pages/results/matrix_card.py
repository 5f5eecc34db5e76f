"""The card with the confusion matrix, or with two runs' matrices, and the controls that choose them."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from klgui.evaluation.results import grade_scores
from klgui.exploration.explanations.matrices import VIEWS, Matrix
from klgui.figures.chart import Cell
from klgui.ui.pages.results.matrix_view import MatrixView
from klgui.ui.pages.results.settings import ResultsSettings
from klgui.ui.widgets.chart.view import ZOOM_STEP
from klgui.ui.widgets.containers import Card, column_of
from klgui.ui.widgets.controls import Choice, Segmented, button
from klgui.ui.widgets.labels import CTRL, ElidedLabel
from klgui.ui.widgets.painting import CENTRE

_MOST_SEGMENTS = 4
_MOST_UNZOOMED = 12


class MatrixCard(Card):
    stage_chosen = Signal(str)
    cell_chosen = Signal(int, int)
    group_toggled = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Confusion matrix")
        self.stages, self.stage_list = Segmented({}, "Stage"), Choice({}, "Stage")
        self.stage_list.setMinimumContentsLength(16)
        self.views = Segmented(VIEWS, "Cells show")
        self.pairing = Segmented({"sides": "Side by side", "difference": "Difference"}, "Comparison")
        self.first = MatrixView("Confusion matrix")
        self.second = MatrixView("Other run's confusion matrix")
        self.zoom_out = button("−", lambda: self.first.zoom_in(1 / ZOOM_STEP), tip="Zoom out")
        self.zoom_in = button("+", self.first.zoom_in, tip=f"Zoom in (or double-click, or {CTRL}+wheel)")
        self.zoom_out.setAccessibleName("Zoom out")
        self.zoom_in.setAccessibleName("Zoom in")
        self._options: dict[str, str] = {}
        self._captions = ElidedLabel("", "muted"), ElidedLabel("", "muted")
        self._lay_out()
        self.stages.changed.connect(self.stage_chosen)
        self.stage_list.changed.connect(self.stage_chosen)
        for view, twin in ((self.first, self.second), (self.second, self.first)):
            view.zoomed.connect(twin.set_zoom)
            view.cell_chosen.connect(self.cell_chosen)
            view.group_toggled.connect(self.group_toggled)

    def show_matrices(
        self,
        options: dict[str, str],
        shown: ResultsSettings,
        matrix: Matrix,
        other: Matrix | None,
        names: tuple[str, str],
    ) -> None:
        if options != self._options:
            self._options = options
            self.stage_list.set_options(options)
            self.stages.set_options(options if len(options) <= _MOST_SEGMENTS else {})
        graded = None if other else grade_scores(matrix.result)
        title = "Confusion matrix" if len(options) == 1 and not other else ""
        self.set_title(title, graded.sentence if graded else "")
        self.stage_list.set_value(matrix.key)
        self.stages.set_value(matrix.key)
        self.views.set_value(shown.view)
        self.pairing.set_value(shown.pairing)
        self.pairing.setVisible(other is not None)
        beside, view = other is not None and self.pairing.value() == "sides", self.views.value()
        self.first.set_matrix(matrix, view, None if beside else other)
        self.second.set_matrix(other if beside else None, view)
        self.second.set_zoom(self.first.zoom)
        self._panes[1].setVisible(beside)
        unit = "tests" if view == "counts" else "points"
        difference = f"1st minus 2nd, in {unit}. Blue where the 1st does better, orange where the 2nd does."
        for label, text in zip(
            self._captions,
            (f"1st: {names[0]}", f"2nd: {names[1]}") if beside else (difference, ""),
            strict=True,
        ):
            label.setText(text)
            label.setVisible(other is not None)
        for control in (self.zoom_in, self.zoom_out):
            control.setVisible(len(matrix.rows.names) > _MOST_UNZOOMED)
        self._offer_stages()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._offer_stages()

    def clear(self) -> None:
        self.first.set_matrix(None)
        self.second.set_matrix(None)

    def set_chosen(self, cell: Cell | None) -> None:
        self.first.set_current(cell)
        self.second.set_current(cell)

    def _offer_stages(self) -> None:
        """As a switch where there is room for one, and otherwise as a list."""
        beside = [tool for tool in (self.zoom_out, self.zoom_in, self.views) if not tool.isHidden()]
        wanted = sum(tool.sizeHint().width() + 6 for tool in (*self.stages.buttons.values(), *beside))
        fits = bool(self.stages.buttons) and self.pairing.isHidden() and wanted <= self.width()
        self.stages.setVisible(len(self._options) > 1 and fits)
        self.stage_list.setVisible(len(self._options) > 1 and not fits)

    def _lay_out(self) -> None:
        # Only some of the controls show at a time, and together they must not widen the window.
        self.setMinimumWidth(300)
        for control in (self.stages, self.stage_list, self.pairing):
            self.header.addWidget(control)
        self.header.addStretch()
        for tool in (self.zoom_out, self.zoom_in, self.views):
            self.header.addWidget(tool)
        row = QHBoxLayout()
        self._panes = QWidget(), QWidget()
        for pane, caption, view in zip(self._panes, self._captions, (self.first, self.second), strict=True):
            caption.setAlignment(CENTRE)
            column = column_of(pane, 2)
            column.addWidget(caption)
            column.addWidget(view, 1)
            row.addWidget(pane, 1)
        self.body.addLayout(row, 1)
