"""Two distributions to play with, and every measure's response. It needs no data."""

from functools import partial

from PySide6.QtWidgets import QGridLayout

from klgui.densities.histogram import SMOOTHING
from klgui.exploration.measures.scenes import SCENES
from klgui.exploration.measures.shapes import LIMITS, OBSERVATIONS, Shape
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Pane
from klgui.ui.tools.playground.canvas import LETTERS, ShapeCanvas
from klgui.ui.tools.playground.readout import Readout
from klgui.ui.widgets.containers import AT_TOP, Card, hbox
from klgui.ui.widgets.controls import LabelledSlider, Segmented, button
from klgui.ui.widgets.labels import plain_tip

_SLIDERS = {"centre": "Position", "width": "Width", "split": "Split in two"}
_SMOOTHINGS = (0, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5)
_HINTS = {
    "move": "Drag a distribution to move it, or a diamond to widen it.",
    "draw": "Drag across the plot to redraw {}.",
}


class Playground(Pane):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.shapes: list[Shape] = []
        self.scene = Segmented({key: scene.title for key, scene in SCENES.items()}, "Scene", self._load_scene)
        self.canvas, self.readout = ShapeCanvas(), Readout(context.jobs)
        self.side_choice = Segmented({}, "Distribution to change")
        self.tool = Segmented({"move": "Move", "draw": "Redraw"}, "Tool")
        self.reset_button = button("Reset", self._load_scene, "link", "Back to how the scene began")
        self.sliders = {
            key: LabelledSlider(title, *LIMITS[key], LIMITS[key][0], 0.5) for key, title in _SLIDERS.items()
        }
        self.smoothing = LabelledSlider(SMOOTHING.title, 0, len(_SMOOTHINGS) - 1, 0, 1, _smoothing_caption)
        tip = f"{SMOOTHING.help} Each shape stands for {OBSERVATIONS:,} observations."
        self.smoothing.setToolTip(plain_tip(tip))
        sliders = QGridLayout()
        sliders.setHorizontalSpacing(20)
        for place, slider in enumerate([*self.sliders.values(), self.smoothing]):
            sliders.addWidget(slider, place // 2, place % 2)
            sliders.setColumnStretch(place % 2, 1)
        tools = [self.side_choice, self.tool, self.reset_button]
        self._card = Card("Shapes", header=tools, body=[(self.canvas, 1), sliders])
        self.body.add(self.scene, (hbox((self._card, 1), (self.readout, 1), spacing=12), 1))

        self.canvas.edited.connect(self._set_shape)
        self.canvas.picked.connect(self._pick)
        self.readout.shift_chosen.connect(self._shift)
        self.readout.estimated.connect(self.heading.finding.setText)
        for key, slider in self.sliders.items():
            slider.changed.connect(partial(self._slid, key))
        self.follow(
            self.side_choice.changed, self.tool.changed, self.smoothing.changed, self.readout.which.changed
        )
        self._load_scene()

    def refresh(self) -> None:
        scene, place = SCENES[self.scene.value()], self._chosen()
        smoothing = _SMOOTHINGS[int(self.smoothing.value())]
        if scene.shows != "approximations" or not self.readout.view.chart:
            self.heading.set(scene.finding(self.shapes, smoothing), scene.lesson)
        self._card.set_title("Shapes", _HINTS[self.tool.value()].format(LETTERS[place]))
        for key, slider in self.sliders.items():
            slider.set_value(getattr(self.shapes[place], key))
        self.canvas.show_shapes(self.shapes, place, self.tool.value() == "draw")
        self.readout.show_shapes(self.shapes, smoothing)

    def hidden(self) -> None:
        self.readout.stop()
        self.invalidate()

    def _load_scene(self) -> None:
        scene = SCENES[self.scene.value()]
        self.shapes = list(scene.shapes)
        self.side_choice.set_options({letter: letter for letter in LETTERS[: len(self.shapes)]}, "B")
        self.tool.set_value("move")
        self.smoothing.set_value(0)
        # Approximations compare bell curves themselves, with no bins to draw on or to smooth.
        for control in (self.tool, self.smoothing):
            control.setVisible(scene.shows != "approximations")
        self.readout.show_scene(scene)
        self.invalidate()

    def _chosen(self) -> int:
        return LETTERS.index(self.side_choice.value())

    def _pick(self, place: int) -> None:
        self.side_choice.set_value(LETTERS[place])
        self.invalidate()

    def _set_shape(self, place: int, shape: Shape) -> None:
        self.shapes[place] = shape
        self.invalidate()

    def _slid(self, key: str, value: float) -> None:
        self._set_shape(self._chosen(), self.shapes[self._chosen()].changed(**{key: value}))

    def _shift(self, shift: float) -> None:
        self._pick(1)
        self._slid("centre", self.shapes[0].centre + shift)


def show_playground(context: AppContext) -> None:
    """In place of the current step, where presentation mode cannot hide it."""
    page = Playground(context)
    page.body.setContentsMargins(20, 14, 20, 16)
    close = button("Close", lambda: context.navigator.go(context.navigator.step))
    page.heading.row.addWidget(close, 0, AT_TOP)
    context.navigator.cover(page)


def _smoothing_caption(place: float) -> str:
    return f"{_SMOOTHINGS[int(place)]:g} per bin" if place else "none"
