import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog, QPushButton

from klgui.core.progress import Progress
from klgui.data.tracks.geography import degrees_of, unprojected
from klgui.exploration.places import dates, occupancy
from klgui.features.extractor import Extractor
from klgui.features.summaries import SampleTable
from klgui.ui.pages.data.page import DataPage
from klgui.ui.pages.data.skeleton_dialog import SkeletonDialog
from tests.features.poses import walking, write_poses


@pytest.fixture
def overview(open_in_window, click, settle):
    def overview(path, **fields):
        window = open_in_window(path, **fields)
        page = window.findChild(DataPage)
        click(page.shown.buttons["overview"])
        settle(window.jobs)
        return window, page.view("overview")

    return overview


@pytest.fixture
def draw_zone(click, settle, qtbot):
    def draw_zone(window, view, corners):
        click(view.tool.buttons["zone"])
        for corner in (*corners, corners[0]):
            click(view.canvas, QPoint(*map(round, view.canvas.frame.pixels(*corner))))
        qtbot.keyClick(window.findChild(QInputDialog), Qt.Key.Key_Return)
        settle(window.jobs)
        return SampleTable.of(window.state.dataset, {}, Progress()).records()[0]["summary"]

    return draw_zone


def test_a_zone_of_fixed_points_is_drawn_counted_and_removed(overview, draw_zone, click, settle, tmp_path):
    window, view = overview(write_poses(tmp_path / "a.csv", {"": walking()}))
    summary = draw_zone(window, view, [(151, 150), (200, 151), (200, 250), (150, 250)])
    assert window.state.dataset.labelling.zones == {"zone_1": ("c1", "c2", "c3", "c4")}
    assert summary["time_in_zone_1"] == 25
    view.numbers.choice.setCurrentText("Time in zone_1")
    assert view.numbers.rows[0].values.tolist() == [25]
    assert occupancy(view.canvas.paths, view.canvas.frame, 12, None).sum() == pytest.approx(99)
    click(view.zones.findChild(QPushButton))
    settle(window.jobs)
    assert not window.state.dataset.labelling.zones and not view.canvas.zones


def test_a_map_has_coasts_degrees_dates_and_zones(overview, draw_zone, tmp_path):
    """Eastwards, just south of Ascension Island."""
    rows = (f"a,2021-05-{day + 1:02} 06:00:00,{-15 + day / 20},-8.1" for day in range(25))
    (tmp_path / "t.csv").write_text("\n".join(["id,time,lon,lat", *rows]))
    window, view = overview(tmp_path / "t.csv")
    coast, *lines = view.canvas.outlines()
    lon, lat = degrees_of(unprojected(np.column_stack([coast.x, coast.y]), view.canvas.paths.middle))
    assert (np.nanmean(lon), np.nanmean(lat)) == pytest.approx((-14.36, -7.94), abs=0.03)
    assert {"14.5°W", "8°S"} <= {line.name for line in lines}
    assert dates(window.state.dataset, [0]) == "2021-05-01 to 2021-05-25"
    assert dates(window.state.dataset, [0], 86_400) == "2021-05-02 06:00"
    # The track's steps are 5.5 km long, and its middle is at 0.
    summary = draw_zone(window, view, [(-14e3, -9e3), (14e3, -9e3), (14e3, 9e3), (-14e3, 9e3)])
    assert summary["time_in_zone_1"] == pytest.approx(5 * 86_400)


def test_points_are_chosen_on_the_skeleton(open_in_window, click, settle, qtbot, tmp_path):
    window = open_in_window(write_poses(tmp_path / "a.csv", {"": walking()}))
    click(window.findChild(DataPage).facts.body_points)
    dialog = window.findChild(SkeletonDialog)
    qtbot.waitExposed(dialog)
    for role, name in (("head", "ear"), ("middle", "centre"), ("speeds", "nose")):
        click(dialog.role.buttons[role])
        frame, (x, y) = dialog.view.frames[0], dialog.places[dialog.names.index(name)]
        click(dialog.view.viewport(), QPoint(round(frame.across(x)), round(frame.down(y))))
    click(dialog.apply_button)
    settle(window.jobs)
    extractor = Extractor.of(window.state.dataset, {})
    names = [one.name for one in extractor.dimensions]
    assert names[3:] == ["body_length", "head_direction", "speed_ear", "speed_centre", "speed_tailbase"]
    assert extractor.bag(window.state.dataset.samples[0].content)[0, 3] == pytest.approx(np.hypot(42, 5))
