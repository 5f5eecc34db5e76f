"""What the menus and the Welcome page call. Each imports on first use, to keep start-up quick."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QWidget

if TYPE_CHECKING:
    from klgui.ui.window import Window


def open_playground(within: QWidget) -> None:
    from klgui.ui.measures.playground import PlaygroundWindow

    window = cast("Window", within.window())
    playground = window.findChild(PlaygroundWindow) or PlaygroundWindow(window.state, window.jobs, window)
    playground.show()
    playground.raise_()
    playground.activateWindow()


def open_tour(within: QWidget, demo: str) -> None:
    from klgui.ui.guide.tour import start_tour

    start_tour(cast("Window", within.window()), demo)
