import numpy as np
import pytest
from PySide6.QtCore import Qt


@pytest.fixture
def explore(window, open_in_window, settle):
    """explore(location) returns the Explore page once it has drawn."""

    def explore(location):
        open_in_window(location).navigator.go("explore")
        settle(window.jobs)
        return window.page("explore")

    return explore


@pytest.fixture
def press(window, click, settle):
    """A click, and the wait for all that follows from it."""

    def press(*arguments):
        click(*arguments)
        settle(window.jobs)

    return press


@pytest.fixture
def open_tab(window, press, settle):
    """By its tab, or else from the menu beside the tabs."""

    def open_tab(name):
        page = window.page("explore")
        if page.tabs[name].isVisible():
            return press(page.tabs[name])
        assert page.more.isVisible()
        next(
            entry for entry in page.more.menu().actions() if entry.text() == page.tabs[name].text()
        ).trigger()
        settle(window.jobs)
        assert page.tabs[name].isVisible() and page.tabs[name].isChecked()

    return open_tab


@pytest.fixture
def drag(qtbot, window, settle):
    """drag(plot, (x, y), ...) through points in data units."""

    def drag(plot, *points):
        pixels = [plot.to_pixels(x, y).toPoint() for x, y in points]
        qtbot.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=pixels[0])
        for pixel in pixels[1:]:
            qtbot.mouseMove(plot.viewport(), pixel)
        qtbot.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=pixels[-1])
        settle(window.jobs)

    return drag


@pytest.fixture
def table_file(tmp_path):
    """Three classes of ten samples. Only `weight` tells them apart, and `twin` copies `size`."""
    random, lines = np.random.default_rng(0), ["sample,label,size,weight,twin,age,<b>mood</b>"]
    for number in range(30):
        label, weight = [("light", 0), ("heavy", 10), ("heavier", 12)][number % 3]
        for size, noise, age, mood in random.normal(size=(40, 4)).round(3):
            lines.append(f"s{number},{label},{size},{weight + noise:.3f},{size},{age},{mood}")
    file = tmp_path / "things.csv"
    file.write_text("\n".join(lines))
    return file
