"""The one window: four steps, the class tree at the left, jobs in the status bar."""

import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from klgui.data.dataset import DataSource
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Deck, Page
from klgui.ui.context.settings import preferences
from klgui.ui.services.project_controller import ProjectController
from klgui.ui.shell.side_bar import SideBar
from klgui.ui.shell.top_bar import Presentation, TopBar, make_menus
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Banner, column_of, hbox, vbox
from klgui.ui.widgets.dialogs import dropped_paths
from klgui.ui.widgets.labels import CENTRE, Label
from klgui.ui.widgets.status_bar import StatusBar

_USUAL_SIZE = QSize(1360, 840)
_FRAME = QSize(16, 48)  # room for a title bar and borders, whose size is unknown until the window shows


class MainWindow(QMainWindow):
    def __init__(self, build_page: Callable[[str, AppContext], Page]) -> None:
        super().__init__()
        theme.install()
        context = self.context = AppContext.within(self)
        self.state, self.jobs = context.state, context.jobs
        self.navigator, self.commands = context.navigator, context.commands
        self.project = ProjectController(context)
        self.banner = Banner()
        self.presentation = Presentation(self, self.jobs)
        self.top_bar = TopBar(self.navigator.go, self.presentation)
        self.side_bar, self.status_bar = SideBar(context), StatusBar(self.jobs)
        self._stack = Deck(lambda step: build_page(step, context))
        self.page, self._leaving = self._stack.page, False
        self._cover: Page | None = None
        self._lay_out()
        edits = self.side_bar.classes.sections
        for menu in make_menus(context, edits, self.fill_export_menu, self.presentation.action):
            self.menuBar().addMenu(menu)
            self.addAction(menu.menuAction())  # shortcuts must work while presentation mode hides the bar

        context.notifier.shown.connect(lambda text, level, remedies: self.banner.say(text, level, *remedies))
        context.notifier.status.connect(self.status_bar.summary.setText)
        self.navigator.moved.connect(self._show_step)
        self.navigator.covered.connect(self._show_cover)
        self.jobs.failed.connect(lambda fault: self.banner.say(fault.text))
        self.top_bar.export_menu.aboutToShow.connect(lambda: self.fill_export_menu(self.top_bar.export_menu))
        self.state.data_replaced.connect(self._show_data_name)
        self.project.changed.connect(self._show_title)
        self._show_data_name()
        self._show_step("welcome")
        self._stack.setFocus()
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(_USUAL_SIZE))
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)

    def _show_step(self, step: str) -> None:
        self.jobs.hold()
        page = self.page(step)
        self.side_bar.setVisible(step != "welcome")
        self.side_bar.show_page(page)
        self._bring_forward(page)
        self.top_bar.set_step(step)

    def _show_cover(self, cover: Page) -> None:
        self.side_bar.hide()
        self._stack.addWidget(cover)
        self._bring_forward(cover)
        self._cover = cover
        self.top_bar.set_step("")

    def _bring_forward(self, page: Page) -> None:
        if page is not self._stack.currentWidget() and self._stack.isAncestorOf(self.focusWidget()):
            # Qt would hand the focus to the page's first button, which then looks chosen.
            self._stack.setFocus()
        self._stack.setCurrentWidget(page)
        if self._cover:
            self._stack.removeWidget(self._cover)
            self._cover.deleteLater()
            self._cover = None

    def fill_export_menu(self, menu: QMenu) -> None:
        for action in menu.actions():
            menu.removeAction(action)
        actions = self.page(self.navigator.step).export_actions()
        if len(actions) == 1 and isinstance(only := actions[0].menu(), QMenu):
            actions = only.actions()
        menu.addActions(actions or [self.top_bar.nothing_to_export])

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.UpdateRequest:  # which paints everything in the window
            self.jobs.hold()
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event):
            event.acceptProposedAction()
            self._veil.setGeometry(self._central.geometry().adjusted(12, 12, -12, -12))
            self._veil.show()
            self._veil.raise_()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._veil.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self._veil.hide()
        paths = dropped_paths(event)
        if len(paths) == 1:
            self.commands.open(DataSource(paths[0]))
        elif paths:
            folder = os.path.commonpath(paths)
            self.banner.say(
                "Drop one folder or one file. To use several, put them in a folder and drop that.",
                "warning",
                (f"Open all of {Path(folder).name}", lambda: self.commands.open(DataSource(folder))),
            )

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._leaving and self.project.at_risk:
            event.ignore()
            self.project.confirm_discard(self._leave)
            return
        self.presentation.action.setChecked(False)  # or the next window would open full screen
        preferences().setValue("geometry", self.saveGeometry())
        # Some fits cannot be interrupted; the window should not linger while they end.
        self.hide()
        self.jobs.close()
        self.project.stop_autosave()

    def _leave(self) -> None:
        self._leaving = True
        self.close()

    def _lay_out(self) -> None:
        self.banner.setStyleSheet("#banner { margin: 12px 16px 0 20px; }")
        self._central = QWidget()
        self.setCentralWidget(self._central)
        middle = hbox(self.side_bar, (vbox(self.banner, (self._stack, 1)), 1))
        self.column = column_of(self._central, self.top_bar, (middle, 1), spacing=0)
        self.setStatusBar(self.status_bar)
        self.setAcceptDrops(True)
        self._veil = Label("Drop to open", "heading", align=CENTRE)
        self._veil.setObjectName("dropVeil")
        self._veil.setParent(self)
        self._veil.hide()

    def _show_data_name(self) -> None:
        dataset = self.state.dataset
        self._show_title()
        self.top_bar.set_data_name(dataset.name if dataset else None, self.state.has_data)
        self.status_bar.summary.setText(dataset.source.location if dataset else "")

    def _show_title(self) -> None:
        dataset, path = self.state.dataset, self.project.path
        name = path.name if path else dataset.name if dataset else ""
        mark = " (not saved)" if self.project.unsaved else ""
        self.setWindowTitle(f"{name}{mark} – klgui" if name else "klgui")
