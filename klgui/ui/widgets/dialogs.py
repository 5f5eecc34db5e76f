"""Small dialogs: a question with a few answers, a name to type, and where to save a file."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMessageBox, QWidget

from klgui.core.errors import KlguiError
from klgui.figures.chart import Table
from klgui.storage.outputs import check_outputs
from klgui.ui.widgets.containers import Remedy

_CANCEL: Remedy = ("Cancel", lambda: None)


class InputFiles(QObject):
    """While its parent lives, what `files()` gives counts as input."""

    def __init__(self, parent: QObject, files: Callable[[], Iterable[Path]]) -> None:
        super().__init__(parent)
        self.files = files


def all_input_files() -> Iterator[Path]:
    for window in QApplication.topLevelWidgets():
        if window.parent() is None:  # the others are among their children
            for owner in window.findChildren(InputFiles):
                yield from owner.files()


def dropped_paths(event: QDropEvent) -> list[str]:
    return [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]


def ask(
    parent: QWidget, question: str, detail: str, keep: Remedy, lose: Remedy, neither: Remedy = _CANCEL
) -> None:
    """Returns at once. Enter takes `keep`, and Escape `neither`."""
    box = _message(parent, QMessageBox.Icon.Question, "klgui", f"{question}\n\n{detail}")
    role = QMessageBox.ButtonRole
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setDefaultButton(first := box.addButton(keep[0], role.AcceptRole))
    actions = {first: keep[1], box.addButton(lose[0], role.DestructiveRole): lose[1]}
    box.setEscapeButton(box.addButton(neither[0], role.RejectRole))

    def answered() -> None:
        # Later, since an answer that opens a dialog would have this box deleted within its own click.
        QTimer.singleShot(0, parent, actions.get(box.clickedButton(), neither[1]))  # type: ignore[call-overload]

    box.finished.connect(answered)
    box.open()


def ask_name(parent: QWidget, title: str, label: str, then: Callable[[str], object], text: str = "") -> None:
    """Returns at once."""
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(label)
    dialog.setTextValue(text)
    dialog.textValueSelected.connect(then)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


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


def save_csv(parent: QWidget, name: str, rows: Callable[[], Table]) -> None:
    from klgui.storage.spreadsheet import write_csv

    save_as(parent, name, "csv", lambda path: write_csv(path, rows()))


def tell(parent: QWidget, title: str, text: str) -> None:
    _message(parent, QMessageBox.Icon.Warning, title, text).exec()


def _message(parent: QWidget, icon: QMessageBox.Icon, title: str, text: str) -> QMessageBox:
    box = QMessageBox(icon, title, "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box
