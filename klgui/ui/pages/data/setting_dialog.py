"""The base of small dialogs that read the open data again under other settings."""

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from klgui.core.parameters import Settings
from klgui.ui.context.app_context import AppContext
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Banner
from klgui.ui.widgets.controls import button


class SettingDialog(QDialog):
    """Fill `body`, and act on the user's choice in `apply`."""

    def __init__(self, context: AppContext, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent, modal=True)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        assert context.state.dataset
        self._context, self.dataset = context, context.state.dataset
        self.body, self.problem = QVBoxLayout(), Banner(closable=False)
        self.apply_button = button(verb, self.apply, "primary")
        self.apply_button.setDefault(True)
        row = self.row = QHBoxLayout()
        row.addStretch(1)
        row.addWidget(button("Cancel", self.reject))
        row.addWidget(self.apply_button)
        column = QVBoxLayout(self)
        column.setSpacing(10)
        column.setSizeConstraint(QVBoxLayout.SizeConstraint.SetMinimumSize)
        column.addStrut(theme.px(440))
        column.addLayout(self.body, 1)
        column.addWidget(self.problem)
        column.addLayout(row)

    def apply(self) -> None:
        raise NotImplementedError

    def read_with(self, changes: Settings) -> None:
        """An empty value takes a setting away."""
        source = self.dataset.source
        settings = {key: value for key, value in {**source.settings, **changes}.items() if value != ""}
        self.accept()
        self._context.commands.open(replace(source, settings=settings))
