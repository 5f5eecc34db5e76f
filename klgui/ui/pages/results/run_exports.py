"""What can be done with the runs on the Results page. The writers are imported by the workers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QWidget

from klgui.classifiers.alarm import FALSE_ALARMS, NORMAL
from klgui.core.progress import Progress
from klgui.evaluation.finished import FinishedRun
from klgui.exploration.explanations.matrices import Matrix
from klgui.figures.matrices import stages_chart
from klgui.storage import result_tables
from klgui.storage.atomic import replacing
from klgui.storage.command import command_line
from klgui.storage.project.manifest import is_whole
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.results.matrix_card import caution_rows
from klgui.ui.pages.results.panes import DetectionPane
from klgui.ui.pages.results.settings import SETTINGS
from klgui.ui.widgets.controls import button, menu_action
from klgui.ui.widgets.labels import plain_tip
from klgui.ui.widgets.plot_export import show_figure

_REPORT_TIP = "All the runs, as one web page. The Export menu also has it as PDF."
_USE_TIP = "Train the chosen method on all the data, and label new samples with it."


class RunExports(QObject):
    def __init__(self, context: AppContext, page: QWidget, curves: DetectionPane) -> None:
        super().__init__(page)
        self._page, self._context, self._curves = page, context, curves
        self._selected: FinishedRun | None = None
        self._matrix: Matrix | None = None
        self.actions: list[QAction] = []
        self.report_button = button("Save report…", partial(self._report, "html"), tip=_REPORT_TIP)
        self.use_button = button("Use this model…", self._use_model)
        self._add("Report as a web page…", partial(self._report, "html"))
        self._add("Report as PDF…", partial(self._report, "pdf"))
        self._add("Copy methods paragraph", self._copy_methods)
        self._add("")
        self._stages_action = self._add("Stage matrices in their tree…", self._stages)
        self._add("Confusion matrix as CSV…", self._matrix_csv)
        self._add("Confusion matrix as LaTeX…", self._matrix_latex)
        self._add("Predictions as CSV…", self._predictions)
        self._divergences_action = self._add("Divergences between samples as CSV…", self._divergences)
        page.addAction(self._add("Copy as command", self._copy_command, "Ctrl+Shift+C"))
        self._add("")
        self.follow(None, None)

    @property
    def _run(self) -> FinishedRun:
        assert self._selected
        return self._selected

    def _add(self, caption: str, act: Callable[[], None] | None = None, keys: str = "") -> QAction:
        action = menu_action(self, caption, lambda: self._selected and act and act(), keys)
        self.actions.append(action)
        action.setSeparator(act is None)
        return action

    def follow(self, run: FinishedRun | None, matrix: Matrix | None) -> None:
        """The selected run, and its matrix as shown."""
        self._selected, self._matrix = run, matrix
        whole = run is not None and is_whole(run.dataset)
        self.report_button.setVisible(run is not None)
        self.use_button.setVisible(run is not None)
        self.use_button.setEnabled(whole)
        tip = _USE_TIP if whole else "This run's data is gone or has changed."
        self.use_button.setToolTip(plain_tip(tip))
        self._stages_action.setVisible(run is not None and len(run.result.branchings) > 1)
        self._divergences_action.setEnabled(whole and result_tables.has_divergences(self._run.result))

    def _name(self, what: str) -> str:
        return f"{self._run.dataset.name} {what}"

    def _report(self, suffix: str) -> None:
        state = self._context.state
        runs, labelling, plan, chosen = state.runs, state.data.labelling, state.plan(), self._run

        def write(path: Path, progress: Progress) -> None:
            from klgui.storage.report.page import write_report
            from klgui.ui.pages.results.report_pdf import write_pdf

            (write_pdf if suffix == "pdf" else write_report)(path, runs, progress, labelling, plan, chosen)

        self._context.export(self._name("report"), suffix, write)

    def _copy_methods(self) -> None:
        from klgui.storage.report.prose import methods_paragraph, references_in

        paragraph = methods_paragraph(self._run, len(self._context.state.runs))
        QGuiApplication.clipboard().setText("\n\n".join([paragraph, *references_in(paragraph)]))
        said = f"Copied the methods paragraph of “{self._run.result.title}”, with its references."
        self._context.notifier.show(said, "info")

    def _stages(self) -> None:
        view = self._context.state.settings.get(SETTINGS).view
        show_figure(self._page, "Stages", stages_chart(self._run.result, view))

    def _matrix_csv(self) -> None:
        assert self._matrix
        rows = [*result_tables.confusion_rows(self._matrix.confusion), *caution_rows(self._run.result)]
        self._context.export_csv(self._name("confusion"), lambda _: rows)

    def _matrix_latex(self) -> None:
        assert self._matrix
        table = result_tables.confusion_latex(self._matrix)

        def write(path: Path, progress: Progress) -> None:
            with replacing(path) as file:
                file.write(table.encode())

        self._context.export(self._name("confusion"), "tex", write)

    def _predictions(self) -> None:
        rows = result_tables.prediction_rows(self._run)
        self._context.export_csv(self._name("predictions"), lambda _: rows)

    def _divergences(self) -> None:
        self._context.export_csv(self._name("divergences"), partial(result_tables.divergence_rows, self._run))

    def _copy_command(self) -> None:
        changed = self._run.data_changed
        caveat = " The data has changed since this run, so the results will differ." if changed else ""

        def copy(line: str) -> None:
            QGuiApplication.clipboard().setText(line)
            shown = line if len(line) < 200 else f"{line[:200]}…"
            self._context.notifier.show(f"Copied: {shown}{caveat}", "info")

        self._context.jobs.start("command", partial(command_line, self._run), copy)

    def _use_model(self) -> None:
        run, share = self._run, self._curves.false_alarms
        if share is not None and self._curves.detection:
            made = run.result.description
            aim = {NORMAL.key: self._curves.detection.good, FALSE_ALARMS.key: share}
            aimed = structs.replace(made, settings=made.settings | aim)
            run = replace(run, result=replace(run.result, description=aimed))
        self._context.commands.use_run(run, self._context.state.settings.get(SETTINGS).threshold)
