from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QMenu

from klgui.ui.services import data_opener as opener
from klgui.ui.tools.drawing import DrawingPage
from tests.models.hands import digit, line


def view_menu(window):
    return next(menu for menu in window.findChildren(QMenu) if menu.title() == "&View")


def draw(qtbot, pad, strokes):
    for stroke in strokes:
        points = [(pad.square.topLeft() + QPointF(x, y) * pad.square.width()).toPoint() for _, x, y in stroke]
        qtbot.mousePress(pad, Qt.MouseButton.LeftButton, pos=points[0])
        for point, seconds in zip(points[1:], np.diff(stroke[:, 0]), strict=True):
            qtbot.mouseMove(pad, point, max(round(1000 * seconds), 1) if pad.one_stroke else -1)
        qtbot.mouseRelease(pad, Qt.MouseButton.LeftButton, pos=points[-1])


def test_with_no_data_the_menu_leads_to_a_drawn_digit(qtbot, window, pick, click, settle, monkeypatch):
    read = opener.read
    monkeypatch.setattr(opener, "read", lambda *given: replace(d := read(*given), samples=d.samples[:200]))
    pick("Draw your own", view_menu(window))
    click(window.findChild(DrawingPage).banner.buttons[0])
    settle(window.jobs)
    page = window.findChild(DrawingPage)
    draw(qtbot, page.pad, digit("0", 0, np.random.default_rng(0)))
    settle(window.jobs)
    assert page.heading.finding.text() == "That looks like “0”" and len(page.profiles.chart.panels) == 2
    window.grab()
    click(page.clear_button)
    settle(window.jobs)
    assert page.verdict is None
    click(page.close_button)
    qtbot.waitUntil(lambda: window.findChild(DrawingPage) is None)
    assert window.page("data").isVisible() and window.side_bar.isVisible()


def test_a_quick_hand_is_the_quickest_class(qtbot, window, open_in_window, track_file, pick, settle):
    open_in_window(track_file)
    pick("Draw your own", view_menu(window))
    page = window.findChild(DrawingPage)
    draw(qtbot, page.pad, line(1.2))
    settle(window.jobs)
    assert "quick/sprint" in page.heading.finding.text() and "The pad stands for" in page.note.text()
    assert "You moved at" in page.heading.subline.text()
