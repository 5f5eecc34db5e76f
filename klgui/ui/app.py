"""Starts the application."""

import os
import sys
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from klgui import __version__
from klgui.data.dataset import DataSource
from klgui.ui.jobs import GarbageCollector
from klgui.ui.log import explain
from klgui.ui.theme import resource
from klgui.ui.window import Window


def _leave_if_fatal(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    """Qt aborts where it cannot reach the display."""
    if kind != QtMsgType.QtFatalMsg:
        print(message, file=sys.stderr)
        return
    print(
        "klgui cannot open its window on this display. The command line works without one: klgui --help",
        file=sys.stderr,
        flush=True,
    )
    os._exit(2)


def launch(source: DataSource | None) -> int:
    qInstallMessageHandler(_leave_if_fatal)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    app.setApplicationName("klgui")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("klgui")
    app.setWindowIcon(QIcon(resource("icons/klgui.svg")))
    GarbageCollector(app)
    # Each call from Qt into Python waits this long for a busy worker; the default of 5 ms shows as lag.
    sys.setswitchinterval(0.0005)
    window = Window()

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, KeyboardInterrupt):
            window.close()
        else:
            window.banner.say(explain(error))

    sys.excepthook = report
    window.show()
    if source is not None:
        window.opener.open(source)
    status = app.exec()
    sys.excepthook = sys.__excepthook__
    window.jobs.close()
    # Destroys the widgets in Qt's order; left to the interpreter's exit, plots can crash it.
    app.shutdown()
    return status
