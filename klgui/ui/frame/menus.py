"""The menu bar and its shortcuts."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from klgui import __version__
from klgui.core import cache
from klgui.data.demos import DEMOS
from klgui.ui.frame.top_bar import STEPS
from klgui.ui.guide.glossary import explain_what_is_pointed_at
from klgui.ui.guide.launch import open_playground, open_tour
from klgui.ui.preferences import preferences, recent_sources
from klgui.ui.projects.files import locate_data
from klgui.ui.theme import Mode, theme
from klgui.ui.widgets.labels import plain_caption

if TYPE_CHECKING:
    from klgui.ui.window import Window

_PRESENTATION_SCALE = 1.3
_MODES: dict[Mode, str] = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
_Key = QKeySequence.StandardKey


def add_menus(window: Window) -> None:
    for title, fill in (("&File", _file), ("&Edit", _edit), ("&View", _view), ("&Help", _help)):
        menu = QMenu(title, window)
        window.menuBar().addMenu(menu)
        fill(menu, window)


def _file(menu: QMenu, window: Window) -> None:
    menu.addAction("Open &folder…", QKeySequence("Ctrl+Shift+O"), window.opener.choose_folder)
    menu.addAction("&Open file…", _Key.Open, window.opener.choose_file)
    recent = menu.addMenu("Open &recent")
    settings = menu.addAction("&Import settings…", QKeySequence("Ctrl+I"), window.opener.adjust)
    locate = menu.addAction("Locate &the data…", partial(locate_data, window))
    menu.addSeparator()
    keeper = window.keeper
    save = menu.addAction("&Save project", _Key.Save, lambda: keeper.save())
    save_as = menu.addAction("Save project &as…", QKeySequence("Ctrl+Shift+S"), lambda: keeper.save_as())
    whole = menu.addAction("Save and include the &data…", lambda: keeper.save_as(include_data=True))
    export = menu.addMenu("&Export")
    export.aboutToShow.connect(lambda: window.fill_export_menu(export))
    close = menu.addAction("&Close data", QKeySequence("Ctrl+W"), window.close_data)
    menu.addSeparator()
    cancel = menu.addAction("Cancel the &job", QKeySequence("Ctrl+."), window.status_bar.cancel)
    menu.addAction("C&lear cache", partial(_clear_cache, window))
    menu.addSeparator()
    menu.addAction("&Quit", QKeySequence("Ctrl+Q"), window.close)

    def update() -> None:
        recent.clear()
        for source in recent_sources():
            recent.addAction(plain_caption(source.location), partial(window.opener.open, source))
        recent.setEnabled(not recent.isEmpty())
        for action in (save, save_as, close):
            action.setEnabled(window.state.dataset is not None)
        for action in (settings, whole):
            action.setEnabled(window.state.has_data)
        locate.setVisible(window.state.dataset is not None and not window.state.has_data)

    window.state.data_replaced.connect(update)
    menu.aboutToShow.connect(update)
    window.jobs.changed.connect(lambda: cancel.setEnabled(bool(window.jobs.shown())))
    cancel.setEnabled(False)
    update()


def _clear_cache(window: Window) -> None:
    def clear(_: object) -> int:
        before = cache.size()
        cache.clear()
        return before - cache.size()

    def report(freed: int) -> None:
        window.banner.say(f"The cache is cleared, which freed {freed / 2**20:,.0f} MB.", "info")

    window.jobs.start("clear-cache", clear, report)


def _edit(menu: QMenu, window: Window) -> None:
    classes = window.side_bar.classes
    menu.addActions([classes.undo_action, classes.redo_action])
    menu.addSeparator()
    menu.addActions(classes.edit_actions)


def _view(menu: QMenu, window: Window) -> None:
    menu.addAction("Welcome", QKeySequence("Ctrl+0"), partial(window.go, "welcome"))
    steps = QActionGroup(menu, enabled=False)
    for number, (step, title) in enumerate(STEPS.items(), 1):
        steps.addAction(menu.addAction(title, QKeySequence(f"Ctrl+{number}"), partial(window.go, step)))
    window.state.data_replaced.connect(lambda: steps.setEnabled(window.state.dataset is not None))
    menu.addAction("Play&ground", QKeySequence("Ctrl+5"), partial(open_playground, window))
    menu.addSeparator()

    def choose(mode: Mode) -> None:
        theme.set_mode(mode)
        preferences().setValue("theme", mode)

    modes = QActionGroup(menu)
    for mode, title in _MODES.items():
        if preferences().value("theme") == mode:
            theme.set_mode(mode)
        action = modes.addAction(menu.addAction(title, partial(choose, mode)))
        action.setCheckable(True)
        action.setChecked(mode == theme.mode)
    menu.addSeparator()
    large = menu.addAction("&Presentation mode")
    large.setShortcut(QKeySequence("F5"))
    large.setCheckable(True)
    large.toggled.connect(lambda on: theme.set_scale(_PRESENTATION_SCALE if on else 1.0))


def _help(menu: QMenu, window: Window) -> None:
    tours = menu.addMenu("Guided &tour")
    for name, demo in DEMOS.items():
        tours.addAction(demo.title, partial(open_tour, window, name))
    menu.addAction("&Glossary", QKeySequence("F1"), partial(explain_what_is_pointed_at, window))
    menu.addSeparator()
    about = f"klgui {__version__}\n\nSee how classes of images or trajectories differ, and classify them."
    menu.addAction("&About klgui", lambda: QMessageBox.about(window, "About klgui", about))
