"""A guided tour: what it says, the real controls that it works, and its bar and ring in the window."""

import tomllib
from pathlib import Path
from typing import Literal

import msgspec
from PySide6.QtCore import QCoreApplication, QEvent, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QRegion, QShortcut
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QCheckBox,
    QFrame,
    QLayout,
    QScrollArea,
    QSlider,
    QWidget,
)
from shiboken6 import isValid

from klgui.data.dataset import DataSource
from klgui.data.demos import DEMOS, PREFIX
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.state import Side, State
from klgui.ui.theme import resource, theme
from klgui.ui.widgets.containers import row_of, vbox
from klgui.ui.widgets.controls import Choice, LabelledSlider, Segmented, button
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import Label, W
from klgui.ui.widgets.painting import Painted, outline

_MISSING = (
    "This step speaks of results that are not there. To run the methods again, press Back and then Next."
)
_BEAT_MS = 90
_PATIENCE = 40  # idle beats after which a control counts as absent, as when the user has gone elsewhere
_RING = 4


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
    """By its accessible name, as a screen reader would."""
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


class Ring(Painted):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def surround(self, widget: QWidget | None) -> None:
        # A view's own region leaves out its opaque viewport.
        widget = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
        seen = widget.visibleRegion().boundingRect() if widget else QRect()
        self.setVisible(not seen.isEmpty())
        if widget and not seen.isEmpty():
            box = QRect(widget.mapTo(self.window(), seen.topLeft()), seen.size())
            box.adjust(-_RING, -_RING, _RING, _RING)
            if box != self.geometry():
                self.setGeometry(box)
                # Hollow, so that what lies within is repainted without it.
                inside = self.rect().adjusted(2 * _RING, 2 * _RING, -2 * _RING, -2 * _RING)
                self.setMask(QRegion(self.rect()).subtracted(QRegion(inside)))
                self.raise_()

    def draw(self, painter: QPainter) -> None:
        outline(painter, QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5), theme.colours.accent, 2.5, 10)


class Tour(QFrame):
    """The window stays in the user's hands throughout. Opening other data ends the tour."""

    def __init__(self, context: AppContext, demo: str) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setAccessibleName("Guided tour")
        self.setStyleSheet("#banner { border-radius: 0; }")
        self._context, self._source = context, DataSource(PREFIX + demo)
        self.steps, self.place, self._demo = tours()[demo], 0, demo
        self.missed: list[Move] = []
        self._moves: list[Move] = []
        self._waited = 0
        self._target: QWidget | None = None
        self.ring = Ring(context.dialog_parent)
        self.title, self.text = Label("", "title"), Label("", "body", wrap=True)
        self.leave_button = button("Leave the tour", self.leave, "link", "Esc")
        self.back_button = button("Back", lambda: self._turn_to(self.place - 1))
        self.next_button = button("Next", lambda: self._turn_to(self.place + 1), "primary")
        words = vbox(self.title, self.text, spacing=2)
        buttons = self.leave_button, self.back_button, self.next_button
        row_of(self, (words, 1), *buttons, spacing=10, margins=(18, 8, 16, 8))
        self.hide()
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, self.leave)
        self._beat = QTimer(self, interval=_BEAT_MS)
        self._beat.timeout.connect(self._advance)
        if not self._demo_is_open():
            context.commands.open(self._source)
        self._turn_to(0)
        self._beat.start()

    def leave(self) -> None:
        self._beat.stop()
        for widget in (self.ring, self):
            widget.hide()
            widget.deleteLater()

    def _demo_is_open(self) -> bool:
        dataset = self._context.state.dataset
        if dataset is None or dataset.source.location == self._source.location:
            return dataset is not None
        # The pairs that were found in the demo are still the demo.
        return self.place > 0 and dataset.name == f"{DEMOS[self._demo].title} pairs"

    def _turn_to(self, place: int) -> None:
        if place == len(self.steps):
            self.leave()
            return
        step, self.place = self.steps[place], place
        self._moves, self._waited, self._target = list(step.moves), 0, None
        self.title.setText(f"{place + 1} of {len(self.steps)}  ·  {step.title}")
        self.text.setText("" if "{" in step.text else step.text)  # figures wait for the moves
        self.ring.hide()
        self.back_button.setEnabled(place > 0)
        self.next_button.setText("Finish" if place == len(self.steps) - 1 else "Next")
        self.next_button.setEnabled(False)

    def _advance(self) -> None:
        jobs = self._context.jobs
        if not self._demo_is_open():
            # Before the demo opens, the user may be asked to save, and that takes its time too.
            if not (self.isHidden() and (jobs.busy() or QApplication.activeModalWidget())):
                self.leave()
        elif self.isHidden():
            self.show()
        elif not self._moves:
            self._point()
        elif self._moves[0].go == "explore" and jobs.busy():  # other data may be on its way
            return
        elif self._moves[0].go == "results" and jobs.busy("run"):
            self.text.setText("The methods are running. Their results will appear in a moment.")
        else:
            self._try(self._moves[0])

    def _point(self) -> None:
        """At every beat, since the target can arrive late, move or go."""
        if not (self._target and isValid(self._target) and self._target.isVisible()):
            found = find(self._context.dialog_parent, QWidget, self.steps[self.place].point)
            self._target = found.parentWidget() if isinstance(found, QSlider) else found  # with its title
            if self._target:
                scroll_to(self._target)
        self.ring.surround(self._target)
        if not self.next_button.isEnabled():
            self.text.setText(filled(self.steps[self.place].text, self._context.state))
            self.next_button.setEnabled(True)
            self.next_button.setFocus()

    def _try(self, move: Move) -> None:
        self._waited += not self._context.jobs.busy()
        made = move.make(self._context)
        if made or self._waited > _PATIENCE:
            self.missed += [] if made else [move]
            self._moves, self._waited = self._moves[1:], 0


def start_tour(context: AppContext, foot: QLayout, demo: str) -> None:
    """`foot` takes the tour's bar, below the window's content."""
    for earlier in context.dialog_parent.findChildren(Tour):
        earlier.leave()
    foot.addWidget(Tour(context, demo))
