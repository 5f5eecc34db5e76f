"""Builds the window, binds its commands, and starts the application.

Pages and tools are imported on first use, which keeps plots and classifiers out of the start-up.
"""

from __future__ import annotations

import gc
import os
import sys
from functools import partial
from pathlib import Path
from types import ModuleType, TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from klgui import __version__
from klgui.core.diagnostics import Diagnostic
from klgui.core.starting import starting
from klgui.data.dataset import DataSource
from klgui.features.pretrained.weights import set_downloads_allowed
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Page
from klgui.ui.jobs import GarbageCollector
from klgui.ui.log import cannot_start, diagnose
from klgui.ui.pages.data.page import DataPage
from klgui.ui.pages.welcome import WelcomePage
from klgui.ui.services.data_opener import DataOpener
from klgui.ui.shell.main_window import MainWindow
from klgui.ui.theme import resource
from klgui.ui.tours import start_tour

if TYPE_CHECKING:
    from klgui.ui.services.data_adder import DataAdder
    from klgui.ui.services.project_opener import ProjectOpener


def create_window() -> MainWindow:
    set_downloads_allowed(False)
    window = MainWindow(_build_page)
    context, project = window.context, window.project
    commands, opener = context.commands, DataOpener(context, project)

    def projects() -> ProjectOpener:
        from klgui.ui.services.project_opener import ProjectOpener

        return ProjectOpener(context, project)

    def adder() -> DataAdder:
        from klgui.ui.services.data_adder import DataAdder

        return DataAdder(context, project)

    def import_dialog(source: DataSource, files: list[Path], fault: Diagnostic | None) -> None:
        from klgui.ui.tools.importing.dialog import ImportDialog

        ImportDialog(context, source, files, fault).open()

    def models() -> ModuleType:
        from klgui.ui.tools.predict import window

        return window

    def runner() -> ModuleType:
        from klgui.ui.services import runner

        window.page("results")  # once the run fills the cores, building it takes four times as long
        return runner

    def playground() -> None:
        from klgui.ui.tools.playground.pane import show_playground

        show_playground(context)

    def draw(demo: str) -> None:
        from klgui.ui.tools.drawing import show_drawing

        show_drawing(context, demo)

    commands.open.bind(opener.open)
    commands.choose_folder.bind(partial(opener.choose, folder=True))
    commands.choose_file.bind(partial(opener.choose, folder=False))
    commands.show_data.bind(opener.adopt)
    commands.choose_added.bind(lambda: adder().choose())
    commands.add_data.bind(lambda *arguments, **named: adder().add(*arguments, **named))
    commands.remove_added.bind(lambda name: adder().remove(name))
    commands.close_data.bind(opener.close)
    commands.import_settings.bind(lambda: opener.mend(context.state.data.source, None))
    commands.import_dialog.bind(import_dialog)
    commands.mend_import.bind(opener.mend)
    commands.run.bind(lambda: runner().run_experiment(context))
    commands.run_again.bind(lambda runs: runner().run_again(context, runs))
    commands.run_preset.bind(lambda name: runner().run_preset(context, name))
    commands.save.bind(project.save)
    commands.save_as.bind(project.save_as)
    commands.open_project.bind(lambda path: projects().open(path))
    commands.locate_data.bind(lambda: projects().locate())
    commands.open_model.bind(lambda *arguments: models().open_model(context, *arguments))
    commands.use_run.bind(lambda run, threshold: models().use_run(context, run, threshold))
    commands.playground.bind(playground)
    commands.draw.bind(draw)
    commands.tour.bind(partial(start_tour, context, window.column))
    QTimer.singleShot(0, window, lambda: project.offer_recovery(lambda store: projects().recover(store)))
    return window


def _build_page(step: str, context: AppContext) -> Page:
    if step == "explore":
        from klgui.ui.pages.explore.page import ExplorePage

        return ExplorePage(context)
    if step == "classify":
        from klgui.ui.pages.classify.page import ClassifyPage

        return ClassifyPage(context)
    if step == "results":
        from klgui.ui.pages.results.page import ResultsPage

        return ResultsPage(context)
    return DataPage(context) if step == "data" else WelcomePage(context)


def _leave_if_fatal(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    """Qt aborts where it cannot reach the display."""
    if kind == QtMsgType.QtFatalMsg:
        os._exit(cannot_start(RuntimeError("Qt cannot use this display.")))
    print(message, file=sys.stderr)


@starting()
def _start() -> tuple[QApplication, MainWindow]:
    qInstallMessageHandler(_leave_if_fatal)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    app.setApplicationName("klgui")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("klgui")
    app.setWindowIcon(QIcon(resource("icons/klgui.svg")))
    gc.disable()
    window = create_window()
    GarbageCollector(window.jobs)

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, KeyboardInterrupt):
            window.close()
        else:
            window.banner.say(diagnose(error).text)

    sys.excepthook = report
    window.show()
    return app, window


def launch(source: DataSource | None) -> int:
    app, window = _start()
    if source is not None:
        window.commands.open(source)
    status = app.exec()
    sys.excepthook = sys.__excepthook__
    window.jobs.close()
    # Destroys the widgets in Qt's order; left to the interpreter's exit, plots can crash it.
    app.shutdown()
    return status
