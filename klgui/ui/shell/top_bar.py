"""The top of the window: the menus, the open data, the four steps, Export, and presentation mode."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QFrame, QMainWindow, QMenu, QMessageBox, QProgressBar, QSizePolicy, QWidget

from klgui import __version__
from klgui.core import cache
from klgui.data.demos import DEMOS
from klgui.ui.context.app_context import STEPS, AppContext
from klgui.ui.context.settings import preferences, recent_sources
from klgui.ui.jobs import Jobs
from klgui.ui.theme import Mode, theme
from klgui.ui.widgets.containers import STRETCH, row_of
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.glossary import explain_what_is_pointed_at
from klgui.ui.widgets.labels import ElidedLabel, named, plain_caption, plain_tip

# Without the menu and status bars, every page and tour fits in this at the usual size of type.
_ROOM = QSize(1110, 625)
_MODES: dict[Mode, str] = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
_Key = QKeySequence.StandardKey


class TopBar(QFrame):
    def __init__(self, go: Callable[[str], None], extra: QWidget) -> None:
        """`extra` goes beside the Export button."""
        super().__init__()
        self.setObjectName("topBar")
        self.home = button("klgui", partial(go, "welcome"), "brand", "Welcome page")
        self._name = ElidedLabel("", "muted")
        self.export_menu = QMenu(self)
        self.nothing_to_export = QAction("Nothing to export here yet", self, enabled=False)
        self.export_button = button("Export…", menu=self.export_menu)
        self.steps = {
            step: button(f"{number}  {title}", partial(go, step), "step")
            for number, (step, title) in enumerate(STEPS.items(), 1)
        }
        # Two ends of equal width keep the steps in the middle whatever the data is called.
        left, right = QWidget(), QWidget()
        row_of(left, self.home, (self._name, 1), spacing=20)
        row_of(right, STRETCH, extra, self.export_button, spacing=8)
        for end in (left, right):
            end.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        for step in self.steps.values():
            step.setCheckable(True)
        row_of(self, (left, 1), *self.steps.values(), (right, 1), margins=(18, 0, 16, 0))
        theme.changed.connect(self._size_steps)
        self._size_steps()

    def set_data_name(self, name: str | None, readable: bool) -> None:
        """Saved results need no `readable` data."""
        self._name.setText(name or "")
        for key, step in self.steps.items():
            step.setEnabled(readable or (name is not None and key == "results"))

    def set_step(self, current: str) -> None:
        for name, step in self.steps.items():
            step.setChecked(name == current)
        self.export_button.setVisible(current in STEPS)

    def _size_steps(self) -> None:
        for step in self.steps.values():
            step.setFixedWidth(theme.px(112))


def scale_for(screen: QSize) -> float:
    """The largest type with which everything still fits."""
    return max(round(min(screen.width() / _ROOM.width(), screen.height() / _ROOM.height()), 2), 1.0)


class Presentation(QWidget):
    """Presentation mode: the whole screen, type to suit it, and no bar that the audience does not need.

    It sits in the top bar, and stands in for the hidden bars: a job's progress, and the way out.
    """

    def __init__(self, window: QMainWindow, jobs: Jobs) -> None:
        super().__init__()
        self._window, self._jobs, self._state_before = window, jobs, window.windowState()
        self.action = QAction("&Presentation mode", window, checkable=True)
        self.action.setShortcut(QKeySequence("F5"))
        self.action.toggled.connect(self._switch)
        self.progress = named(QProgressBar(textVisible=False), "Progress")
        self.progress.setFixedWidth(70)
        self.cancel_button = button("Cancel", jobs.cancel_newest, "link")
        self.leave_button = button("Leave (F5)", self.action.toggle, "link", "Leave presentation mode")
        row_of(self, self.progress, self.cancel_button, self.leave_button, spacing=6)
        jobs.changed.connect(self._show_job)
        self._show_job()
        self.hide()

    def _switch(self, on: bool) -> None:
        window = self._window
        self.setVisible(on)
        window.menuBar().setVisible(not on)
        window.statusBar().setVisible(not on)
        theme.set_scale(scale_for(window.screen().size()) if on else 1.0)
        if on:
            self._state_before = window.windowState()
        else:  # or the larger type's least size would still hold the window open
            window.setMinimumSize(0, 0)
        window.setWindowState(Qt.WindowState.WindowFullScreen if on else self._state_before)

    def _show_job(self) -> None:
        shown = self._jobs.shown()
        self.progress.setVisible(bool(shown))
        self.cancel_button.setVisible(bool(shown))
        self.leave_button.setVisible(not shown)
        for job in shown[-1:]:
            self.progress.setValue(round(100 * job.status.fraction))
            self.progress.setToolTip(plain_tip(job.status.message))


def make_menus(
    context: AppContext, edits: Sequence[Sequence[QAction]], export: Callable[[QMenu], None], present: QAction
) -> list[QMenu]:
    """`edits` are the sections of the Edit menu, and `export` fills the Export menu."""
    menus = [QMenu(title, context.dialog_parent) for title in ("&File", "&Edit", "&View", "&Help")]
    file, edit, view, help_ = menus
    _file(file, context, export)
    for section in edits:
        edit.addSeparator()
        edit.addActions(section)
    _view(view, context)
    view.addAction(present)
    _help(help_, context)
    return menus


def _file(menu: QMenu, context: AppContext, fill_export: Callable[[QMenu], None]) -> None:
    commands = context.commands
    menu.addAction("Open &folder…", QKeySequence("Ctrl+Shift+O"), lambda: commands.choose_folder())
    menu.addAction("&Open file…", _Key.Open, lambda: commands.choose_file())
    recent = menu.addMenu("Open &recent")
    add = menu.addAction("A&dd data…", lambda: commands.choose_added())
    remove = menu.addMenu("Re&move added data")
    settings = menu.addAction("&Import settings…", QKeySequence("Ctrl+I"), lambda: commands.import_settings())
    locate = menu.addAction("Locate &the data…", lambda: commands.locate_data())
    menu.addSeparator()
    save = menu.addAction("&Save project", _Key.Save, lambda: commands.save())
    save_as = menu.addAction(
        "Save project &as…", QKeySequence("Ctrl+Shift+S"), lambda: commands.save_as(False)
    )
    whole = menu.addAction("Save and i&nclude the data…", lambda: commands.save_as(True))
    export = menu.addMenu("&Export")
    export.aboutToShow.connect(lambda: fill_export(export))
    close = menu.addAction("&Close data", QKeySequence("Ctrl+W"), lambda: commands.close_data())
    menu.addSeparator()
    cancel = menu.addAction("Cancel the &job", QKeySequence("Ctrl+."), context.jobs.cancel_newest)
    menu.addAction("C&lear cache", partial(_clear_cache, context))
    menu.addSeparator()
    menu.addAction("&Quit", QKeySequence("Ctrl+Q"), context.dialog_parent.close)

    def update() -> None:
        recent.clear()
        for source in recent_sources():
            recent.addAction(plain_caption(source.location), partial(commands.open, source))
        recent.setEnabled(not recent.isEmpty())
        remove.clear()
        for name in context.state.dataset.source.added if context.state.dataset else ():
            remove.addAction(plain_caption(name), partial(commands.remove_added, name))
        remove.menuAction().setVisible(not remove.isEmpty())
        for action in (save, save_as, close):
            action.setEnabled(context.state.dataset is not None)
        for action in (add, settings, whole):
            action.setEnabled(context.state.has_data)
        locate.setVisible(context.state.dataset is not None and not context.state.has_data)

    context.state.data_replaced.connect(update)
    menu.aboutToShow.connect(update)
    context.jobs.changed.connect(lambda: cancel.setEnabled(bool(context.jobs.shown())))
    cancel.setEnabled(False)
    update()


def _clear_cache(context: AppContext) -> None:
    def clear(_: object) -> int:
        before = cache.size()
        cache.clear()
        return before - cache.size()

    def report(freed: int) -> None:
        context.notifier.show(f"The cache is cleared, which freed {freed / 2**20:,.0f} MB.", "info")

    context.jobs.start("clear-cache", clear, report)


def _view(menu: QMenu, context: AppContext) -> None:
    menu.addAction("Welcome", QKeySequence("Ctrl+0"), partial(context.navigator.go, "welcome"))
    steps = QActionGroup(menu, enabled=False)
    for number, (step, title) in enumerate(STEPS.items(), 1):
        go = partial(context.navigator.go, step)
        steps.addAction(menu.addAction(title, QKeySequence(f"Ctrl+{number}"), go))
    context.state.data_replaced.connect(lambda: steps.setEnabled(context.state.dataset is not None))
    menu.addAction("Play&ground", QKeySequence("Ctrl+5"), lambda: context.commands.playground())
    menu.addAction("&Draw your own", QKeySequence("Ctrl+6"), lambda: context.commands.draw(""))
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


def _help(menu: QMenu, context: AppContext) -> None:
    tours = menu.addMenu("Guided &tour")
    for name, demo in DEMOS.items():
        tours.addAction(demo.title, partial(context.commands.tour, name))
    explain = partial(explain_what_is_pointed_at, context.dialog_parent)
    menu.addAction("&Glossary", QKeySequence("F1"), explain)
    menu.addSeparator()
    about = f"klgui {__version__}\n\nSee how classes of images or trajectories differ, and classify them."
    menu.addAction("&About klgui", lambda: QMessageBox.about(context.dialog_parent, "About klgui", about))
