"""The menu bar and its shortcuts."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QMessageBox

from klgui import __version__
from klgui.core import cache
from klgui.data.demos import DEMOS
from klgui.ui.context.app_context import STEPS, AppContext
from klgui.ui.context.settings import preferences, recent_sources
from klgui.ui.theme import Mode, theme
from klgui.ui.widgets.glossary import explain_what_is_pointed_at
from klgui.ui.widgets.labels import plain_caption

_MODES: dict[Mode, str] = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
_Key = QKeySequence.StandardKey


def add_menus(
    bar: QMenuBar,
    context: AppContext,
    edits: Sequence[Sequence[QAction]],
    fill_export: Callable[[QMenu], None],
    present: QAction,
) -> None:
    """`edits` are the sections of the Edit menu."""
    menus = [QMenu(title, context.dialog_parent) for title in ("&File", "&Edit", "&View", "&Help")]
    file, edit, view, help_ = menus
    for menu in menus:
        bar.addMenu(menu)
    _file(file, context, fill_export)
    for section in edits:
        edit.addSeparator()
        edit.addActions(section)
    _view(view, context)
    view.addAction(present)
    _help(help_, context)
    # Shortcuts must go on working while presentation mode hides the bar.
    context.dialog_parent.addActions([menu.menuAction() for menu in menus])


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
    menu.addAction(
        "&Glossary", QKeySequence("F1"), partial(explain_what_is_pointed_at, context.dialog_parent)
    )
    menu.addSeparator()
    about = f"klgui {__version__}\n\nSee how classes of images or trajectories differ, and classify them."
    menu.addAction("&About klgui", lambda: QMessageBox.about(context.dialog_parent, "About klgui", about))
