"""The name, the open data, the four steps and the Export button."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QSizePolicy, QWidget

from klgui.ui.context.app_context import STEPS
from klgui.ui.theme import theme
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import ElidedLabel


class TopBar(QFrame):
    step_chosen = Signal(str)

    def __init__(self, extra: QWidget) -> None:
        """`extra` goes beside the Export button."""
        super().__init__()
        self.setObjectName("topBar")
        self.home = button("klgui", partial(self.step_chosen.emit, "welcome"), "brand", "Welcome page")
        self._name = ElidedLabel("", "muted")
        self.export_menu = QMenu(self)
        self.nothing_to_export = QAction("Nothing to export here yet", self, enabled=False)
        self.export_button = button("Export…")
        self.export_button.setMenu(self.export_menu)
        self.steps = {
            step: button(f"{number}  {title}", partial(self.step_chosen.emit, step), "step")
            for number, (step, title) in enumerate(STEPS.items(), 1)
        }
        # Two ends of equal width keep the steps in the middle whatever the data is called.
        left, right = _end(), _end()
        left.addWidget(self.home)
        left.addWidget(self._name, 1)
        right.setSpacing(8)
        right.addStretch(1)
        right.addWidget(extra)
        right.addWidget(self.export_button)
        row = QHBoxLayout(self)
        row.setContentsMargins(18, 0, 16, 0)
        row.setSpacing(12)
        holders = [QWidget(), QWidget()]
        for holder, end in zip(holders, (left, right), strict=True):
            holder.setLayout(end)
            holder.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        row.addWidget(holders[0], 1)
        for step in self.steps.values():
            step.setCheckable(True)
            row.addWidget(step)
        row.addWidget(holders[1], 1)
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


def _end() -> QHBoxLayout:
    end = QHBoxLayout()
    end.setContentsMargins(0, 0, 0, 0)
    end.setSpacing(20)
    return end
