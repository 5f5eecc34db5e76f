"""The one window: four steps, the class tree at the left, jobs in the status bar."""

import os
from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QHBoxLayout, QMainWindow, QMenu, QStackedWidget, QVBoxLayout, QWidget

from klgui.data.dataset import DataSource
from klgui.ui.data.page import DataPage
from klgui.ui.frame.menus import add_menus
from klgui.ui.frame.side_bar import SideBar
from klgui.ui.frame.status_bar import StatusBar
from klgui.ui.frame.top_bar import TopBar
from klgui.ui.jobs import Jobs
from klgui.ui.opener import Opener
from klgui.ui.page import Page
from klgui.ui.preferences import preferences
from klgui.ui.projects.files import offer_recovery
from klgui.ui.projects.keeper import Keeper
from klgui.ui.state import State
from klgui.ui.theme import theme
from klgui.ui.welcome.page import WelcomePage
from klgui.ui.widgets.containers import Banner, column_of
from klgui.ui.widgets.labels import Label


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        theme.install()
        self.state, self.jobs = State(self), Jobs(self)
        self.banner = Banner()
        self.keeper = Keeper(self)
        self._leaving = False
        self.opener = Opener(self.state, self.jobs, self.banner, self)
        self.top_bar, self.side_bar, self.status_bar = TopBar(), SideBar(self.state), StatusBar(self.jobs)
        self.step = ""
        self._pages: dict[str, Page] = {}
        self._stack = QStackedWidget()
        self._lay_out()
        add_menus(self)

        self.jobs.failed.connect(self.banner.say)
        self.side_bar.classes.refused.connect(self.banner.say)
        self.top_bar.step_chosen.connect(self.go)
        self.top_bar.export_menu.aboutToShow.connect(lambda: self.fill_export_menu(self.top_bar.export_menu))
        self.opener.opened.connect(lambda: self.go("data"))
        self.state.data_replaced.connect(self._show_data_name)
        self.keeper.changed.connect(self._show_title)
        self._show_data_name()
        self.go("welcome")
        self._stack.setFocus()
        self.resize(self.screen().availableSize().boundedTo(QSize(1360, 840)))
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        QTimer.singleShot(0, self, lambda: offer_recovery(self))

    def page(self, step: str) -> Page:
        """Built on first use, which keeps the plotting library out of the start-up."""
        if step not in self._pages:
            page = self._pages[step] = self._build(step)
            page.step_requested.connect(self.go)
            self._stack.addWidget(page)
        return self._pages[step]

    def go(self, step: str) -> None:
        if self.state.dataset is None:
            step = "welcome"
        elif not self.state.has_data and step != "welcome":
            step = "results"
        page = self.page(step)
        self.step = step
        self.side_bar.setVisible(step != "welcome")
        self.side_bar.show_page(page)
        if page is not self._stack.currentWidget() and self._stack.isAncestorOf(self.focusWidget()):
            # Qt would hand the focus to the page's first button, which then looks chosen.
            self._stack.setFocus()
        self._stack.setCurrentWidget(page)
        self.top_bar.set_step(step)

    def fill_export_menu(self, menu: QMenu) -> None:
        for action in menu.actions():
            menu.removeAction(action)
        actions = self.page(self.step).export_actions()
        if len(actions) == 1 and isinstance(only := actions[0].menu(), QMenu):
            actions = only.actions()
        menu.addActions(actions or [self.top_bar.nothing_to_export])

    def close_data(self) -> None:
        self.keeper.before_leaving(self._drop_data)

    def _drop_data(self) -> None:
        self.jobs.cancel_all()
        self.state.set_dataset(None)
        self.go("welcome")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_paths(event.mimeData()):
            event.acceptProposedAction()
            self._veil.setGeometry(self._central.geometry().adjusted(12, 12, -12, -12))
            self._veil.show()
            self._veil.raise_()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._veil.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self._veil.hide()
        paths = _dropped_paths(event.mimeData())
        if len(paths) == 1:
            self.opener.open(DataSource(paths[0]))
        elif paths:
            folder = os.path.commonpath(paths)
            self.banner.say(
                "Drop one folder or one file. To use several, put them in a folder and drop that.",
                "warning",
                (f"Open all of {Path(folder).name}", lambda: self.opener.open(DataSource(folder))),
            )

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._leaving and self.keeper.at_risk:
            event.ignore()
            self.keeper.before_leaving(self._leave)
            return
        preferences().setValue("geometry", self.saveGeometry())
        # Some fits cannot be interrupted; the window should not linger while they end.
        self.hide()
        self.jobs.close()
        self.keeper.stop_autosave()

    def _leave(self) -> None:
        self._leaving = True
        self.close()

    def _build(self, step: str) -> Page:
        if step == "explore":
            from klgui.ui.explore.page import ExplorePage

            return ExplorePage(self.state, self.jobs)
        if step == "results":
            from klgui.ui.results.page import ResultsPage
            from klgui.ui.sharing.actions import Sharing

            Sharing(page := ResultsPage(self.state, self.jobs), self)
            return page
        if step == "classify":
            from klgui.ui.classify.page import ClassifyPage

            return ClassifyPage(self.state, self.jobs)
        return (DataPage if step == "data" else WelcomePage)(self.state, self.jobs, self.opener)

    def _lay_out(self) -> None:
        self.banner.setStyleSheet("#banner { margin: 12px 16px 0 20px; }")
        content = QVBoxLayout()
        content.addWidget(self.banner)
        content.addWidget(self._stack, 1)
        middle = QHBoxLayout()
        middle.addWidget(self.side_bar)
        middle.addLayout(content, 1)
        self._central = QWidget()
        self.setCentralWidget(self._central)
        column = column_of(self._central, 0)
        column.addWidget(self.top_bar)
        column.addLayout(middle, 1)
        self.setStatusBar(self.status_bar)
        self.setAcceptDrops(True)
        self._veil = Label("Drop to open", "heading")
        self._veil.setObjectName("dropVeil")
        self._veil.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._veil.setParent(self)
        self._veil.hide()

    def _show_data_name(self) -> None:
        dataset = self.state.dataset
        self._show_title()
        self.top_bar.set_data_name(dataset.name if dataset else None, self.state.has_data)
        self.status_bar.summary.setText(dataset.source.location if dataset else "")

    def _show_title(self) -> None:
        dataset, path = self.state.dataset, self.keeper.path
        name = path.name if path else dataset.name if dataset else ""
        self.setWindowTitle(f"{name}{' (not saved)' * self.keeper.unsaved} – klgui" if name else "klgui")


def _dropped_paths(data: QMimeData) -> list[str]:
    return [url.toLocalFile() for url in data.urls() if url.isLocalFile()]
