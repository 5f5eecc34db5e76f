"""The Overview, one track large, and cleaning, through the mouse."""

import numpy as np
import pytest
from msgspec.structs import replace
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QLabel

from klgui.data.cleaning import Cleaning
from klgui.exploration.explanations.swaps import Timing
from klgui.features.motion import SPEED
from klgui.ui.services.project_controller import Session
from klgui.ui.theme import theme
from klgui.ui.wording import units

LEFT, KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier


@pytest.fixture
def lanes_file(tmp_path):
    """Track n runs east at y = 10 n mm: even ones at 1 mm/s, odd at 3. t7 is short; t2 strays once."""
    lines = ["sample,label,day,time (s),x (mm),y (mm)"]
    for n in range(8):
        for t in range(6 if n == 7 else 21):
            y = 10 * n + 4 * ((n, t) == (2, 10))
            lines.append(f"t{n},{('slow', 'quick')[n % 2]},{n // 4},{t},{t * (1 + 2 * (n % 2))},{y}")
    (tmp_path / "lanes.csv").write_text("\n".join(lines))
    return tmp_path / "lanes.csv"


@pytest.fixture
def page(open_in_window, lanes_file, click, settle):
    window = open_in_window(lanes_file)
    click(window.page("data").shown.buttons["overview"])
    settle(window.jobs)
    return window.page("data")


@pytest.fixture
def drag(qtbot, settle, window):
    def drag(widget, *points):
        qtbot.mousePress(widget, LEFT, KEYS.NoModifier, points[0])
        for point in points[1:]:
            qtbot.mouseMove(widget, point)
        qtbot.mouseRelease(widget, LEFT, KEYS.NoModifier, points[-1])
        settle(window.jobs)

    return drag


def at(canvas, x, y):
    """From millimetres."""
    return QPoint(*map(round, canvas.frame.pixels(x / 1000, y / 1000)))


def along(plot, value):
    return QPoint(round(plot.to_pixels(value, 0).x()), 40)


def dialog(window):
    (found,) = (one for one in window.findChildren(QDialog) if one.isVisible())
    return found


def test_the_overview_draws_to_scale_and_selects_with_the_other_views(
    page, window, click, drag, settle, tmp_path, as_svg
):
    view, state = page.view("overview"), window.state
    canvas = view.canvas
    pixels, words = canvas.scale_bar()
    assert words.endswith(" mm") and pixels == pytest.approx(float(words[:-3]) / 1000 * canvas.frame.scale)
    picture, spot = canvas.grab().toImage(), at(canvas, 40, 30)
    column = [picture.pixelColor(spot.x(), spot.y() + step) for step in (-1, 0, 1)]
    own = theme.class_colour(state.dataset.tree.find("quick").colour)
    assert min(column, key=QColor.lightness).hue() == pytest.approx(own.hue(), abs=4)
    assert page.heading.subline.text().startswith("Straightness")

    click(canvas, at(canvas, 40.5, 30))
    click(canvas, at(canvas, 5, 60), KEYS.ControlModifier)
    assert state.selection.tolist() == [3, 6]
    drag(canvas, *(at(canvas, *corner) for corner in ((25, 5), (50, 5), (50, 35), (25, 35))))
    assert state.selection.tolist() == [1, 3] and page.selection.details.text() == "2 quick"
    view.numbers.choice.setCurrentIndex(view.numbers.choice.findData("path_speed"))
    dots = view.numbers.dots
    assert [(row.name, row.median) for row in view.numbers.rows] == [
        ("quick", pytest.approx(3)),
        ("slow", pytest.approx(1)),
    ]
    drag(dots.viewport(), QPoint(1, 2), QPoint(dots.width() // 2, dots.height() - 40))
    assert state.selection.tolist() == [0, 2, 4, 6] == canvas.marked.tolist()

    view.colour_by.setCurrentIndex(view.colour_by.findData("day"))
    settle(window.jobs)
    assert canvas.ink.places.tolist() == [0, 0, 0, 0, 1, 1, 1, 1]
    figure = as_svg(canvas.exporter)
    assert "".join(figure.itertext()).count("(n = 2 selected)") == 2 and figure.find(".//{*}image") is None


def test_play_moves_the_tracks_until_it_is_paused(page, window, click, qtbot):
    view = page.view("overview")
    before = view.canvas.grab().toImage()
    click(view.player.play_button)
    qtbot.waitUntil(lambda: view.player.time > 0.1)
    click(view.player.play_button)
    paused = view.player.time
    qtbot.wait(100)
    assert view.player.time == paused and view.canvas.grab().toImage() != before
    view.player.slider.setValue(view.player.slider.maximum() // 2)
    assert view.player.clock.text() == "10.0 s"


def test_excluding_can_be_undone_and_outdates_a_run(with_run, lanes_file, click, settle):
    window = with_run(lanes_file)
    window.navigator.go("data")
    page, state = window.page("data"), window.state
    state.select([0, 1])
    settle(window.jobs)
    click(page.selection.exclude_button)
    settle(window.jobs)
    assert page.heading.finding.text() == "6 tracks in 2 classes" and not len(state.selection)
    assert state.outdated(state.runs[0]).code == "other_samples"
    click(page.cleaning.edit_buttons["excluded"])
    gallery = page.view("gallery").gallery
    assert gallery.indices.tolist() == [0, 1]
    click(gallery.viewport(), gallery.tile_box(1).center().toPoint())
    settle(window.jobs)
    click(page.selection.include_button)
    assert state.dataset.labelling.excluded == ("t0",)
    state.undo()
    state.undo()
    assert state.outdated(state.runs[0]) is None and len(state.shown()) == 8


def test_one_track_is_trimmed_and_loses_a_fix(page, window, click, drag, settle, qtbot):
    canvas, state = page.view("overview").canvas, window.state
    qtbot.mouseDClick(canvas, LEFT, KEYS.NoModifier, at(canvas, 5, 20))
    settle(window.jobs)
    viewer = dialog(window)
    click(viewer.canvas, at(viewer.canvas, 10, 24))
    click(viewer.drop_button)
    settle(window.jobs)
    drag(viewer.lanes.viewport(), along(viewer.lanes, 0), along(viewer.lanes, 2.5))
    cleaning, left = state.dataset.labelling.cleaning, state.dataset.samples[2].content
    assert cleaning.dropped == {"t2": ((10.0, 0),)} and cleaning.trims == {
        "t2": (pytest.approx(2.5, abs=0.05), 0)
    }
    np.testing.assert_allclose(left.position[:, 0] * 1000, [(x, 20) for x in range(3, 21)])
    assert viewer.drop_button.text() == "Keep this fix"
    click(page.shown.buttons["table"])
    settle(window.jobs)
    columns = {column.title: column for column in page.view("table").table.content.columns}
    assert columns["Path length (mm)"].text(2) == "17"
    for _ in range(2):
        click(viewer.undo_button)
    settle(window.jobs)
    columns = {column.title: column for column in page.view("table").table.content.columns}
    assert state.dataset.labelling.cleaning == Cleaning() and columns["Path length (mm)"].text(2) == "26.25"


def test_rules_are_dragged_on_histograms_and_reach_explore(page, window, click, drag, pick, settle):
    state = window.state

    def fastest_in_explore():
        window.navigator.go("explore")
        settle(window.jobs)
        edge = window.page("explore").distributions.cards[0].contrast.edges[-1]
        window.navigator.go("data")
        settle(window.jobs)
        return edge

    before = fastest_in_explore()
    pick("Least duration…", page.cleaning.menu)
    asked = dialog(window)
    drag(asked.plot.viewport(), along(asked.plot, 0), along(asked.plot, 10))
    assert asked.effect.text() == "Leaves out 1 of 8 tracks."
    click(asked.apply_button)
    settle(window.jobs)
    assert list(state.dataset.labelling.cleaning.left_out) == ["t7"]

    pick("Keep a range of values…", page.cleaning.menu)
    asked = dialog(window)
    drag(asked.plot.viewport(), along(asked.plot, 1.5), along(asked.plot, 2.5))
    assert (asked.low.value(), asked.high.value()) == pytest.approx((1.5, 2.5), abs=0.01)
    asked.low.setValue(0)
    asked.high.setValue(4)
    click(asked.apply_button)
    settle(window.jobs)
    assert state.dataset.labelling.cleaning.ranges == {"speed": (0, 0.004)}
    assert page.cleaning.edit_buttons["range speed"].text() == "Speed 0 to 4 mm/s"
    assert fastest_in_explore() == pytest.approx(0.004) != before

    pick("Trim the ends of all…", page.cleaning.menu)
    dialog(window).start.setValue(15)
    click(dialog(window).apply_button)
    settle(window.jobs)
    assert "leave no sample" in window.banner.text() and not any(state.dataset.labelling.cleaning.trim)
    click(page.cleaning.remove_buttons["duration"])
    settle(window.jobs)
    assert len(state.shown()) == 8


@pytest.mark.parametrize(
    ("header", "settings", "speed", "time"),
    [
        ("frame,x (px),y (px)", {}, "px/frame", "4 to 6 frames"),
        ("frame,x (px),y (px)", {"frame_rate": 10.0}, "px/s", "4 to 6 s"),
        ("frame,x (px),y (px)", {"pixel_size": 1e-6}, "µm/frame", "4 to 6 frames"),
        ("time (min),x (mm),y (mm)", {}, "mm/min", "0.0667 to 0.1 min"),
        ("frame,push (m/s),pull (m/s)", {}, "m/s", "4 to 6 frames"),
    ],
)
def test_values_show_in_the_units_of_the_file(open_in_window, tmp_path, header, settings, speed, time):
    lines = [f"t{n},{'ab'[n % 2]},{t},{t * t},{n}" for n in range(4) for t in range(9)]
    (tmp_path / "spots.csv").write_text("\n".join([f"sample,label,{header}", *lines]))
    window = open_in_window(tmp_path / "spots.csv", settings=settings)
    spreads = [
        label.text() for label in window.page("data").facts.findChildren(QLabel) if " ± " in label.text()
    ]
    assert spreads[1].endswith(f" {speed}")  # the first is the card's subline
    assert (
        Timing(np.arange(9.0), np.array([0, 0, 0, 0, 1, 1, 0, 0]), 1.0)
        .sentence(*units.time)
        .endswith(f"{time}.")
    )


def test_reading_again_keeps_the_cleaning_unless_the_units_change(
    page, window, open_in_window, lanes_file, click, settle
):
    window.state.select([1])
    settle(window.jobs)
    click(page.selection.trim_button)
    dialog(window).start.setValue(7)
    click(dialog(window).apply_button)
    settle(window.jobs)
    cleaning = open_in_window(lanes_file, settings={"window": 5.0}).state.dataset.labelling.cleaning
    assert cleaning.trims == {"t1": (7, 0)} and list(cleaning.left_out) == ["t1 @ 0-5 s", "t1 @ 5-10 s"]
    assert not open_in_window(lanes_file, settings={"time_unit": "min"}).state.dataset.labelling.cleaning
    assert "cleaning was not kept" in window.banner.text()


def test_a_label_passes_to_the_windows_of_its_track_and_a_lost_one_is_counted(
    open_in_window, lanes_file, window
):
    dataset = open_in_window(lanes_file).state.dataset
    window.state.set_dataset(dataset.with_labelling(replace(dataset.labelling, corrections={"t0": "quick"})))
    cut = open_in_window(lanes_file, settings={"window": 10.0}).state.dataset
    labels = {sample.name: sample.label for sample in cut.samples if sample.piece.source in ("t0", "t2")}
    assert labels == {
        "t0 @ 0-10 s": "quick",
        "t0 @ 10-20 s": "quick",
        "t2 @ 0-10 s": "slow",
        "t2 @ 10-20 s": "slow",
    }
    assert "carried over" not in window.banner.text()
    open_in_window(lanes_file, settings={"window": 5.0})
    assert "2 labels of yours cannot be carried over" in window.banner.text()


def type_into(qtbot, field, text):
    field.clear()
    qtbot.keyClicks(field, text)


def test_a_typed_rate_and_two_clicked_points_give_true_units(open_in_window, tmp_path, click, settle, qtbot):
    lines = [f"t{n},{'ab'[n % 2]},{t},{4 * t},{50 * n}" for n in range(4) for t in range(101)]
    (tmp_path / "spots.csv").write_text("\n".join(["sample,label,frame,x (px),y (px)", *lines]))
    window = open_in_window(tmp_path / "spots.csv", settings={"smooth": 5.0})
    page = window.page("data")
    click(page.shown.buttons["overview"])
    settle(window.jobs)
    view = page.view("overview")
    assert next(iter(view.canvas.chart().table())) == ("line", "time (frame)", "x (px)", "y (px)")
    click(view.tool.buttons["scale"])
    click(view.canvas, at(view.canvas, 20_000, 0))
    click(view.canvas, at(view.canvas, 320_000, 0))
    asking = dialog(window)
    type_into(qtbot, asking.length, "60")
    click(asking.apply_button)
    assert "with its unit" in asking.problem.text()
    type_into(qtbot, asking.length, "60 cm")
    type_into(qtbot, asking.time, "25 fps")
    click(asking.apply_button)
    settle(window.jobs)
    settings = window.state.dataset.source.settings
    assert settings["pixel_size"] == pytest.approx(0.002, rel=0.01)
    assert (settings["frame_rate"], settings["smooth"]) == (25, 0.2)
    assert window.state.dataset.base_units == ("m", "s") and page.units_button.text() == "Units…"


def test_chosen_units_show_on_every_page_and_are_kept_with_the_project(page, window, click, settle):
    def shown(page):
        settle(window.jobs)
        return " ".join(label.text() for label in page.findChildren(QLabel) if label.isVisible())

    window.navigator.go("explore")
    assert "mm/s" in shown(window.page("explore"))
    window.navigator.go("data")
    click(page.changes.toggle)
    click(page.units_button)
    asking = dialog(window)
    assert not asking.length.isVisible()
    for choice, unit in ((asking.lengths, "km"), (asking.times, "h"), (asking.angles, "deg")):
        choice.set_value(unit)
    click(asking.apply_button)
    click(page.shown.buttons["gallery"])
    assert "km/h" in shown(page) and "°/h" in shown(page)
    assert units.of(SPEED) == (pytest.approx(3.6), "km/h")
    window.navigator.go("explore")
    assert "km/h" in shown(window.page("explore")) and "mm/s" not in shown(window.page("explore"))
    dataset, view = window.state.dataset, Session.of(window.state, "data").as_view()
    window.state.set_dataset(None)
    Session.read(view).apply(dataset, [], window.state)
    assert units.name(SPEED) == "km/h"
