"""Small dialogs: a question with a few answers, and where to save a file."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from klgui.core.errors import KlguiError
from klgui.storage.outputs import check_outputs
from klgui.ui.widgets.containers import Remedy
from klgui.ui.widgets.input_files import all_input_files


def ask(parent: QWidget, question: str, detail: str, keep: Remedy, lose: Remedy, neither: Remedy) -> None:
    """Returns at once. Enter takes `keep`, and Escape `neither`."""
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

    def answered() -> None:
        # Later, since an answer that opens a dialog would have this box deleted within its own click.
        QTimer.singleShot(0, parent, actions.get(box.clickedButton(), neither[1]))  # type: ignore[call-overload]

    box.finished.connect(answered)
    box.open()


def choose_save_path(
    parent: QWidget, title: str, kind: str, suffix: str, suggestion: str, own: Path | None = None
) -> Path | None:
    """Never an input of any window, except `own`: the file that is being saved again."""
    dialog = QFileDialog(parent, title, filter=f"{kind} (*.{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(suggestion)
    chosen = dialog.selectedFiles() if dialog.exec() else []
    dialog.deleteLater()
    try:
        check_outputs(chosen, (file for file in all_input_files() if file != own))
    except (OSError, KlguiError) as error:
        tell(parent, "Not saved", str(error))
        return None
    return Path(chosen[0]) if chosen else None


def save_as(parent: QWidget, name: str, suffix: str, write: Callable[[Path], object]) -> None:
    """Ask for a file and write it; a failure becomes a message."""
    suggestion = re.sub(r"\W+", "-", name).strip("-").lower() + "." + suffix
    if path := choose_save_path(parent, f"Save as {suffix.upper()}", suffix.upper(), suffix, suggestion):
        try:
            write(path)
        except (OSError, KlguiError) as error:
            cause = error.diagnostic.text if isinstance(error, KlguiError) else error.strerror or error
            tell(parent, "Not saved", f"{path} could not be saved: {cause}")


def tell(parent: QWidget, title: str, text: str) -> None:
    box = QMessageBox(QMessageBox.Icon.Warning, title, "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.exec()
