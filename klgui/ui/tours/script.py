"""What a tour says and does, and how each of its moves works a real control.

Controls are found by their accessible names, as a screen reader would find them.
"""

import tomllib
from pathlib import Path
from typing import Literal

import msgspec
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractScrollArea, QCheckBox, QScrollArea, QSlider, QWidget

from klgui.ui.context.app_context import AppContext
from klgui.ui.context.state import Side, State
from klgui.ui.theme import resource
from klgui.ui.widgets.controls import Choice, LabelledSlider, Segmented
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import W

_MISSING = (
    "This step speaks of results that are not there. To run the methods again, press Back and then Next."
)


class Move(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One of: go to a page, press a button, set a control `to` a value, choose A and B, tick methods,
    choose the first item of a view, or show the drawing pad.
    """

    go: str = ""
    press: str = ""
    set: str = ""
    to: str | float = ""
    sides: tuple[str, str] | None = None
    tick: tuple[str, ...] = ()
    home: str = ""
    show: Literal["", "drawing"] = ""

    def make(self, context: AppContext) -> bool:
        """False while its control is not there to be worked."""
        window = context.dialog_parent
        if self.go:
            context.navigator.go(self.go)
        elif self.show:
            context.commands.draw("")
        elif self.sides:
            context.state.set_sides(*map(Side, self.sides))
        elif self.tick:
            return _tick(window, self.tick)
        elif self.home:
            return _go_home(find(window, QAbstractScrollArea, self.home))
        elif self.press:
            return _click(find(window, QAbstractButton, self.press))
        elif isinstance(self.to, str):
            return _choose(window, self.set, self.to)
        else:
            return _slide(find(window, QSlider, self.set), self.to)
        return True


class TourStep(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    text: str  # with figures in braces: see `filled`
    moves: tuple[Move, ...]
    point: str  # the control to draw a ring around


def tours() -> dict[str, tuple[TourStep, ...]]:
    """By the name of the demo."""
    entries = tomllib.loads(Path(resource("guide/tours.toml")).read_text(encoding="utf-8"))
    return msgspec.convert(entries, dict[str, tuple[TourStep, ...]])


def find(window: QWidget, kind: type[W], name: str) -> W | None:
    for widget in window.findChildren(kind):
        caption = widget.text() if isinstance(widget, QAbstractButton) else ""
        if widget.isVisible() and widget.window() is window and name in (widget.accessibleName(), caption):
            return widget
    return None


def scroll_to(widget: QWidget) -> None:
    holder = widget.parentWidget()
    while holder:
        if isinstance(holder, QScrollArea):
            holder.ensureWidgetVisible(widget, 0, 8)
        holder = holder.parentWidget()


def _click(button: QAbstractButton | None) -> bool:
    if button is None or not button.isEnabled():
        return False
    button.click()
    return True


def _go_home(view: QAbstractScrollArea | None) -> bool:
    if isinstance(view, Gallery):
        for first in view.indices[:1].tolist():
            view.select(first)
        return view.current() is not None
    key = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Home, Qt.KeyboardModifier.NoModifier)
    return view is not None and QCoreApplication.sendEvent(view, key)


def _choose(window: QWidget, name: str, key: str) -> bool:
    if segmented := find(window, Segmented, name):
        return _click(segmented.buttons.get(key))
    choice = find(window, Choice, name)
    if choice is None or choice.findData(key) < 0 or not (choice.isEnabled() or choice.value() == key):
        return False
    choice.setCurrentIndex(choice.findData(key))
    return True


def _slide(slider: QSlider | None, value: float) -> bool:
    """Part of the way at each call, so that the plots can be seen to follow."""
    if slider is None or not isinstance(labelled := slider.parentWidget(), LabelledSlider):
        return False
    direction = 1 if value > labelled.value() else -1
    for _ in range(max(slider.maximum() // 20, 1)):
        if direction * (value - labelled.value()) <= 0:
            return True
        slider.setValue(slider.value() + direction)
    return False


def _tick(window: QWidget, wanted: tuple[str, ...]) -> bool:
    every = (box for box in window.findChildren(QCheckBox) if not box.isHidden())
    methods = (box for box in every if box.objectName().startswith("method-"))
    boxes = {box.objectName().removeprefix("method-"): box for box in methods}
    if not all(name in boxes and boxes[name].isEnabled() for name in wanted):
        return False
    for name, box in boxes.items():
        if box.isChecked() != (name in wanted):
            box.click()
    return True


def filled(text: str, state: State) -> str:
    """With the figures that it names in braces, from the runs that are at hand."""
    if "{" not in text:
        return text
    try:
        return text.format_map(_figures(state))
    except KeyError:
        return _MISSING


def _figures(state: State) -> dict[str, str]:
    """`chance`, and by method its balanced accuracy: `js` flat, `js-staged`, and `js-first` for stage 1."""
    from klgui.exploration.explanations.leaderboard import score_text  # slow to import

    found = {}
    for run in state.runs:  # the newest comes last
        result, method = run.result, run.result.description.method
        if state.outdated(run):
            continue
        found["chance"] = f"{round(100 * result.chance, 1):g}%"
        if result.description.hierarchical:
            found[f"{method}-staged"] = score_text(result.balanced_accuracy)
            found[f"{method}-first"] = score_text(result.stage(0).balanced_accuracy)
        else:
            found[method] = score_text(result.balanced_accuracy)
    return found
