"""The files that the open windows were read from, which no save dialog may overwrite."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication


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
