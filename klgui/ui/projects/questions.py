"""A question with a few answers, which waits for one without blocking."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

Answer = tuple[str, Callable[[], object]]


def ask(parent: QWidget, question: str, detail: str, keep: Answer, lose: Answer, neither: Answer) -> None:
    """Enter takes `keep`, and Escape `neither`."""
    box = QMessageBox(QMessageBox.Icon.Question, "klgui", "", parent=parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}")
    role = QMessageBox.ButtonRole
    roles = (role.AcceptRole, role.DestructiveRole, role.RejectRole)
    buttons = [
        box.addButton(caption, how) for (caption, _), how in zip((keep, lose, neither), roles, strict=True)
    ]
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(buttons[2])
    actions = dict(zip(buttons, (keep[1], lose[1], neither[1]), strict=True))
    box.finished.connect(lambda: actions.get(box.clickedButton(), neither[1])())  # type: ignore[call-overload]
    box.open()
