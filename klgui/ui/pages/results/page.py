"""The Results page: a leaderboard, the chosen run's matrices, and the samples behind them."""

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from klgui.data.pieces.stretches import has_windows
from klgui.evaluation.results import RunResult
from klgui.exploration.explanations.leaderboard import (
    LeaderboardRow,
    comparison_sentence,
    doubt,
    headline,
    leaderboard,
)
from klgui.exploration.explanations.matrices import END_TO_END, Matrix, matrices_of, stage_of
from klgui.figures.chart import Cell
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import messages
from klgui.ui.context.page import Page
from klgui.ui.context.state import FinishedRun
from klgui.ui.explanation.explainer import Refitter
from klgui.ui.explanation.panel import ExplanationPanel, ExplanationSummary
from klgui.ui.pages.results.matrix_card import MatrixCard
from klgui.ui.pages.results.panes import DetectionPane, PartialPane, TimelinePane
from klgui.ui.pages.results.rankings import Leaderboard, LeaderboardCard
from klgui.ui.pages.results.run_exports import RunExports
from klgui.ui.pages.results.samples_card import SamplesCard
from klgui.ui.pages.results.settings import SETTINGS, ResultsSettings, cell_of, keys_of
from klgui.ui.pages.results.side_panel import BESIDE_THE_PLAN, SidePanel
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import AT_LEFT, AT_TOP, Banner, column_of, row_of
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.labels import Heading
from klgui.ui.widgets.plot_export import visible_exports

_FORMS = {"matrix": "Matrix", "timeline": "Timeline", "curves": "Threshold"}
_RUNNING = "Running…", "Each method appears here as it finishes. You can explore meanwhile."
_NO_RESULTS = "No results yet", "Run a method, and its scores and confusion matrices appear here."


class ResultsPage(Page):
    needs_data = False  # it must clear itself

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.run: FinishedRun | None = None
        self.matrix: Matrix | None = None
        self._board: list[LeaderboardRow] = []
        self._keys: dict[RunResult, str] = {}
        self._other: Matrix | None = None
        self.heading, self.banner = Heading(), Banner(closable=False)
        self.leaderboard, self.matrices, self.controls = Leaderboard(), MatrixCard(), SidePanel()
        self.why = ExplanationPanel(context.jobs)
        self.summary, self._refitter = ExplanationSummary(self.why.explainer), Refitter(self.why.explainer)
        self.samples = SamplesCard(context.jobs, self.summary)
        self.timeline = TimelinePane(self.why.explainer, self._refitter)
        self.curves = DetectionPane()
        self.form = Segmented(_FORMS, "Show the run as", self._show_run)
        self.form.hide()
        self.partial = PartialPane()
        self._watching = True  # whether a run under way shows in place of the finished ones
        self.watch_button = button("Watch the run", lambda: self._watch(True), "link")
        self.finished_button = button("Show the finished runs", lambda: self._watch(False), "link")
        self.partial.heading.add(self.finished_button)
        self.exports = RunExports(context, self, self.curves)
        self.heading.add(self.watch_button, self.form, self.exports.report_button, self.exports.use_button)
        self.back_button = button("← Back to the matrix", self.close_why, "link")
        self.start_button = button("Go to Classify", lambda: self.context.navigator.go("classify"), "primary")
        self._lay_out()
        self._connect()
        self._watch(not self.state.runs or self.state.partial_run is not None)

    @property
    def shown(self) -> ResultsSettings:
        return self.state.settings.get(SETTINGS)

    @property
    def _in_time(self) -> bool:
        return self._forms.currentWidget() is self.timeline

    def refresh(self) -> None:
        runs = self.state.runs
        if not runs:
            self._clear()
            return
        asked = runs, self.state.data.labelling, self.state.plan()
        if not self._board:
            self.heading.set("Ranking the runs…")
            self.start_button.hide()
        self.jobs.start("leaderboard", lambda _: leaderboard(*asked), self._ranked, on_cancel=self.invalidate)

    def hidden(self) -> None:
        if self._stack.currentWidget() is self.why:
            self._show_layer(self._overview)

    def export_actions(self) -> list[QAction]:
        if not self.run or self._stack.currentWidget() is self.partial:
            return []
        return self.exports.actions + visible_exports(self) + visible_exports(self.controls)

    def show_with(self, **changes: object) -> None:
        self._keep(**changes)
        self._show_run()

    def choose_cell(self, row: int, column: int) -> None:
        assert self.matrix
        cell = self.matrix.rows.names[row], self.matrix.columns.names[column]
        self._keep(run=self._keys[self.matrix.result], tab="samples", cell=cell)
        self._show_cell()

    def open_why(self) -> None:
        """The full explanation of the selected sample, in place of the matrix."""
        if self._in_time or self.samples.gallery.current() is not None:
            self._show_layer(self.why)
            self.why.setFocus()

    def close_why(self) -> None:
        if self._stack.currentWidget() is self.why:
            self._show_layer(self._overview)
            (self.timeline.plot if self._in_time else self.samples.gallery).setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_why()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._ranks.fit(self.height())

    def _ranked(self, board: list[LeaderboardRow]) -> None:
        self._keys = keys_of(run.result for run in self.state.runs)
        known = {row.result for row in self._board}
        fresh = known and any(row.result not in known for row in board)
        if fresh and any(s.outdated and self._keys[s.result] == self.shown.run for s in board):
            self._keep(run="")
        self._board = board
        self._show_run()

    def _show_run(self) -> None:
        board, shown = self._board, self.shown
        if not board:
            return
        keys = [self._keys[row.result] for row in board]
        place = keys.index(shown.run) if shown.run in keys else 0
        row = board[place]
        result = row.result
        others = [s for s in board if s is not row and s.result.classes == result.classes]
        other = next((s for s in others if self._keys[s.result] == shown.other), None)
        self.run = run = next(run for run in self.state.runs if run.result is result)
        options = matrices_of(result)
        if other and other.result.branchings != result.branchings:
            options = {END_TO_END: "End to end"}
        key = shown.matrix if shown.matrix in options else END_TO_END
        self.matrix = Matrix.of(result, key, set(shown.folded), shown.order == "confusion")
        self._other = self.matrix.for_run(other.result) if other else None

        finding, subline = headline(board)
        if board[0] in (row, other):  # the banner has its cautions, with their remedies
            finding = finding.removesuffix(doubt(board[0].cautions))
        self.heading.set(finding, comparison_sentence(row, other) if other else subline)
        self._warn(row, other)
        self._show_layer(self.why if self._stack.currentWidget() is self.why else self._overview)
        self.leaderboard.set_board(board, place, board.index(other) if other else -1)
        self._ranks.fit(self.height())
        self._ranks.reveal(place)
        names = row.name, other.name if other else ""
        self.matrices.show_matrices(options, shown, self.matrix, self._other, *names)
        self._lower.setStretch(0, 5 if other else 4)
        self.controls.show_run(self.matrix, {self._keys[s.result]: s.name for s in others}, shown)
        self.samples.show_matrix(self.matrix, shown.threshold)
        self._offer_forms(run, row)
        self.back_button.setText(f"← Back to the {'timeline' if self._in_time else 'matrix'}")
        self.controls.arranging.setEnabled(self.form.value() == "matrix")
        if self._in_time:
            self.timeline.show_run(run)
        else:
            self._show_cell()
        self.exports.follow(run, self.matrix)

    def _offer_forms(self, run: FinishedRun, row: LeaderboardRow) -> None:
        detection = row.detection if row.detection and row.detection.has_both else None
        offered = {"matrix": True, "timeline": has_windows(run.tested), "curves": bool(detection)}
        for key, suits in offered.items():
            self.form.buttons[key].setVisible(suits)
        self.form.setVisible(sum(offered.values()) > 1)
        self.form.set_value(self.form.value() if offered[self.form.value()] else "matrix")
        self._forms.setCurrentIndex(list(_FORMS).index(self.form.value()))
        self.curves.show_detection(detection)

    def _show_cell(self) -> None:
        assert self.matrix and self.run
        cell = cell_of(self.shown, self.matrix, compared=self._other is not None)
        for view in (self.matrices.first, self.matrices.second):
            view.set_current(cell)
        self.samples.set_tab(self.shown.tab)
        self._show_fields()
        if self.samples.show_cell(self.run, self.matrix, self._other, cell):
            return
        self.close_why()
        gallery = self.samples.gallery
        if not len(gallery.indices):
            self._refitter.wait("")
        elif self._refitter.is_quick(self.run):
            gallery.select(int(gallery.indices[0]))
        else:
            self._refitter.wait("Click a sample to see why it was classified so.")

    def _show_fields(self, **choices: str) -> None:
        if choices:
            self._keep(**choices)
        if self.run and self.shown.tab == "by":
            self.samples.show_fields(self.run, self.shown.by)

    def _explain(self, decision: int) -> None:
        assert self.run and self.matrix
        self._refitter.explain(self.run, decision, stage_of(self.matrix.key))

    def _warn(self, row: LeaderboardRow, other: LeaderboardRow | None) -> None:
        said = [found for found in row.result.diagnostics if found.code not in BESIDE_THE_PLAN]
        said += other.cautions if other else ()
        lines = messages(self.context, said)
        if row.outdated:  # its fixes are about settings that are no longer in force
            again = [("Run again", self._run_again)] * self.state.has_data
            lines = [(row.outdated, again), *((text, ()) for text, _ in lines)]
        serious = row.outdated or any(found.severity != "note" for found in said)
        self.banner.say_each(lines, "warning" if serious else "info")

    def _run_again(self) -> None:
        """With the runs that are outdated for the same reason, so that they can still be compared."""
        reason = next(row.outdated for row in self._board if self.run and row.result is self.run.result)
        alike = {row.result for row in self._board if row.outdated == reason}
        self.context.commands.run_again([run for run in self.state.runs if run.result in alike])

    def _clear(self) -> None:
        self.jobs.cancel("leaderboard")
        self.run = self.matrix = self._other = None
        self._refitter.clear()
        self._board = []
        self.leaderboard.set_board([], 0, -1)
        self.matrices.clear()
        self.samples.clear()
        self.timeline.show_run(None)
        self.curves.show_detection(None)
        self.form.hide()
        self.banner.clear()
        self._show_layer(self._empty)
        self._word_emptiness()
        self.exports.follow(None, None)

    def _word_emptiness(self) -> None:
        running = self.jobs.busy("run")
        self._watching |= not running
        if self.state.runs:
            return
        self.start_button.setVisible(not running)
        self.heading.set(*_RUNNING if running else _NO_RESULTS)

    def _watch(self, watching: bool) -> None:
        self._watching = watching
        self._follow_partial_run()

    def _follow_partial_run(self) -> None:
        self.partial.show_run(self.state.partial_run)
        if self._stack.currentWidget() is not self.why:
            self._show_layer(self._overview if self._board else self._empty)

    def _show_layer(self, layer: QWidget) -> None:
        under_way = self.state.partial_run is not None
        if under_way and layer is not self.why and (self._watching or not self.state.runs):
            layer = self.partial
        self.watch_button.setVisible(under_way)
        self.finished_button.setVisible(bool(self.state.runs))
        self._stack.setCurrentWidget(layer)
        self.heading.setVisible(layer not in (self.why, self.partial))
        self.banner.setVisible(layer is self._overview and bool(self.banner.text()))
        self.controls.setVisible(layer not in (self._empty, self.partial))
        self.controls.arranging.setVisible(layer is self._overview)
        self.start_button.setVisible(layer is self._empty and not (self.state.runs or self.jobs.busy("run")))

    def _runs_changed(self) -> None:
        """What is gone must go at once, also while the page is hidden."""
        left = {run.result for run in self.state.runs}
        self.jobs.cancel("leaderboard")
        self._watching = not self.jobs.busy("run")  # once a run has ended, the next must not push it aside
        if any(row.result not in left for row in self._board):
            self._clear()
        self.invalidate()

    def _choose(self, target: Cell | str) -> None:
        if isinstance(target, str):
            self.show_with(folded=tuple(sorted(set(self.shown.folded) ^ {target})))
        else:
            self.choose_cell(*target)

    def _compare(self, place: int) -> None:
        key = self._keys[self._board[place].result]
        self.show_with(other="" if key == self.shown.other else key, cell=())

    def _keep(self, **changes: object) -> None:
        self.state.settings.put(SETTINGS, settings := replace(self.shown, **changes))
        self.samples.set_tab(settings.tab)

    def _remove(self, place: int) -> None:
        self.state.set_runs([run for run in self.state.runs if run.result is not self._board[place].result])

    def _connect(self) -> None:
        self.state.runs_changed.connect(self._runs_changed)
        self.state.partial_run_changed.connect(self._follow_partial_run)
        self.follow(self.state.settings_replaced, theme.changed)
        self.jobs.changed.connect(self._word_emptiness)
        self.leaderboard.chosen.connect(lambda at: self.show_with(run=self._keys[self._board[at].result]))
        self.leaderboard.compared.connect(self._compare)
        self.leaderboard.removed.connect(self._remove)
        self.matrices.stage_chosen.connect(lambda key: self.show_with(matrix=key, cell=()))
        self.matrices.views.changed.connect(lambda key: self.show_with(view=key))
        self.matrices.pairing.changed.connect(lambda key: self.show_with(pairing=key))
        self.controls.order.changed.connect(lambda key: self.show_with(order=key))
        self.controls.other.changed.connect(lambda key: self.show_with(other=key, cell=()))
        self.matrices.chosen.connect(self._choose)
        self.samples.cell_chosen.connect(self.choose_cell)
        self.samples.picked.connect(self._explain)
        for signal in (self.samples.opened, self.timeline.opened, self.summary.more.clicked):
            signal.connect(self.open_why)
        self.samples.tabs.changed.connect(lambda tab: self._show_fields(tab=tab))
        self.samples.field.changed.connect(lambda field: self._show_fields(by=field))
        self.samples.coverage.moved.connect(lambda least: self._keep(threshold=least))

    def _lay_out(self) -> None:
        """From the outside in, since Qt styles a widget and all within it anew for each new parent."""
        self._stack, self._forms = QStackedWidget(), QStackedWidget()
        self._empty, self._overview, matrix = QWidget(), QWidget(), QWidget()
        self.body.add(self.heading, self.banner, (self._stack, 1))
        for layer in (self._empty, self._overview, self.why, self.partial):
            self._stack.addWidget(layer)
        column_of(self._empty, (self.start_button, AT_LEFT | AT_TOP))
        self._ranks = LeaderboardCard(self.leaderboard)
        column_of(self._overview, self._ranks, (self._forms, 1), spacing=12)
        for form in (matrix, self.timeline, self.curves):
            self._forms.addWidget(form)
        self._lower = row_of(matrix, (self.matrices, 4), (self.samples, 2))
        self.why.heading.row.insertWidget(1, self.back_button, 0, Qt.AlignmentFlag.AlignVCenter)
        self.side.addWidget(self.controls)
        self.controls.hide()
