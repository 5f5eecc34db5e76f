"""The skeleton of a pose, on which the user clicks the points that give its posture."""

from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget
from scipy.sparse.csgraph import minimum_spanning_tree

from klgui.data.settings import BODY_POINT, NO_POSTURE, POSTURE, SPINE, join_names
from klgui.figures.chart import ACCENT, GREY, INK, Axis, Chart, Dots, Line, Panel, Pointer, Text
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.dialogs import DataDialog
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.controls import Segmented
from klgui.ui.widgets.labels import Label

_JOINTS = ("head", "middle", "tail")
_HINTS = {
    "head": "Click the front of the head.",
    "middle": "Click the point at which the body bends, or click it again to measure no bend.",
    "tail": "Click the rear of the body.",
    "speeds": "Click points to measure their speed, or to stop that. Those in colour have one.",
    "position": "Click the point that stands for the animal, or click it again for the centre of all.",
}


class SkeletonDialog(DataDialog):
    def __init__(self, context: AppContext, parent: QWidget) -> None:
        super().__init__(context, parent, "Body points")
        motions: list[Any] = [sample.content for sample in self.dataset.samples]
        skeleton = max((motion.skeleton for motion in motions), key=lambda own: len(own.figure))
        self.names, places = list(skeleton.figure), np.array(list(skeleton.figure.values()))
        # Lying across, it has the most room.
        z = (places - places.mean(axis=0)) @ np.array([1, 1j])
        z *= np.exp(-0.5j * np.angle((z * z).sum()))
        self.places = np.column_stack([z.real, z.imag])
        spine = skeleton.spine or ("", "")
        self.roles = {"head": spine[0], "middle": "".join(spine[1:-1]), "tail": spine[-1]}
        self.roles["position"] = BODY_POINT.read(self.dataset.source.settings) or ""
        self.followed = list(skeleton.followed)
        roles = {role: role.capitalize() for role in _HINTS}
        self.role = Segmented(roles, "What a click chooses", self._show)
        self.hint, self.view = Label("", "muted"), ChartView("Skeleton")
        self.view.setMinimumSize(theme.px(860), theme.px(380))
        self.body.add(self.role, self.hint, (self.view, 1))
        self.view.chosen.connect(self._choose)
        self._show()

    def apply(self) -> None:
        spine = join_names(filter(None, map(self.roles.get, _JOINTS)))
        followed = join_names(self.followed) or NO_POSTURE
        self.read_with({SPINE.key: spine, POSTURE.key: followed, BODY_POINT.key: self.roles["position"]})

    def _choose(self, place: int) -> None:
        name, role = self.names[place], self.role.value()
        if role == "speeds":
            self.followed = [own for own in self.names if (own in self.followed) != (own == name)]
        else:
            again = self.roles[role] == name
            self.roles |= {joint: "" for joint in _JOINTS if role in _JOINTS and self.roles[joint] == name}
            self.roles[role] = "" if again else name
        self._show()

    def _show(self) -> None:
        self.hint.setText(_HINTS[self.role.value()])
        lacking = [joint for joint in ("head", "tail") if not self.roles[joint]] if self.followed else []
        said = f"Choose a point for the {lacking[0]}." if lacking else ""
        self.problem.say(said if self.followed else "With no speed chosen, no posture is measured.")
        self.apply_button.setEnabled(not lacking)
        (x, y), places = self.places.T, {name: place for place, name in enumerate(self.names)}
        spine = [places[name] for joint in _JOINTS if (name := self.roles[joint]) in places]
        bones = np.transpose(minimum_spanning_tree(np.hypot(x - x[:, None], y - y[:, None])).nonzero())
        marks: list[Any] = [*(Line(x[ends], y[ends], GREY, opacity=0.5) for ends in bones)]
        marks.append(Line(x[spine], y[spine], ACCENT, width=3, opacity=0.5))
        room = 0.07 * np.ptp(x)
        for name, at in places.items():
            roles = ", ".join(role for role, own in self.roles.items() if own == name)
            colour = ACCENT if name in self.followed else GREY
            marks.append(Dots(x[[at]], y[[at]], colour, size=8, keys=np.array([at])))
            marks.append(Text(x[at], y[at] + room / 8, name, GREY))
            marks += [Text(x[at], y[at] - room / 2.2, roles, INK)] * bool(roles)
        axes = (Axis(limits=(own.min() - room, own.max() + room), ticks=()) for own in (x, y))
        panel = Panel(marks, next(axes), next(axes), to_scale=True)
        self.view.show_chart(Chart([panel], "The body points at one moment.", tip=self._name_at))

    def _name_at(self, pointer: Pointer) -> str:
        return "" if pointer.target is None else self.names[pointer.target]
