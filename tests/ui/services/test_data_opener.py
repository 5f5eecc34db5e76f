import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PySide6.QtWidgets import QDialog, QLabel

from klgui.evaluation.experiment import Experiment
from klgui.ui.context.state import Side
from klgui.ui.pages.data.sample_viewer import SampleViewer
from klgui.ui.widgets.thumbnails import least_span


def texts(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def test_a_clean_table_opens_with_no_dialog_and_is_described(window, drop, track_file):
    drop(track_file)
    page = window.page("data")
    assert window.navigator.step == "data" and not window.findChildren(QDialog)
    assert page.heading.finding.text() == "24 tracks in 3 classes"
    speed = texts(page.facts)[texts(page.facts).index("Speed") + 1]
    assert speed == "2.5 ± 1.9 units/time unit"  # the mean and deviation of 0.5, 2 and 5
    assert (
        len({window.state.dataset.samples[index].label for index in page.view("gallery").gallery.indices[:3]})
        == 3
    )


def test_a_damaged_image_is_listed_with_its_reason(window, drop, image_folder, click):
    (image_folder / "dark" / "torn.png").write_bytes(b"not a picture")
    drop(image_folder)
    page = window.page("data")
    assert "1 item was skipped" in page.heading.subline.text()
    click(page.shown.buttons["skipped"])
    [(source, reason)] = page.view("skipped").table.content.rows
    assert page.view("skipped").table.isVisible() and source == "dark/torn.png" and reason


def test_a_click_in_the_tree_narrows_the_gallery_and_a_sample_can_become_a(
    window, drop, image_folder, click, qtbot
):
    drop(image_folder)
    page, tree = window.page("data"), window.side_bar.classes.tree
    click(tree.viewport(), tree.visualItemRect(tree.rows["light"]).center())
    assert page.view("gallery").gallery.indices.tolist() == [6, 7, 8, 9, 10, 11]
    click(
        page.view("gallery").gallery.viewport(), page.view("gallery").gallery.tile_box(1).center().toPoint()
    )
    click(page.selection.compare_button)
    assert window.state.a == Side("light/1.png", 7) and window.navigator.step == "explore"


@pytest.mark.parametrize(("name", "cause"), [("missing", "no file or folder"), ("empty", "is empty")])
def test_bad_input_is_a_message_and_what_was_open_stays(window, drop, image_folder, tmp_path, name, cause):
    (tmp_path / "empty").mkdir()
    drop(image_folder)
    before = window.state.dataset
    drop(tmp_path / name)
    assert window.banner.isVisible() and cause in window.banner.text()
    assert window.state.dataset is before and window.navigator.step == "data"


def test_several_dropped_folders_are_not_opened_unasked(window, drop, image_folder, click, settle):
    drop(image_folder / "dark", image_folder / "light")
    assert window.state.dataset is None
    click(window.banner.buttons[0])
    settle(window.jobs)
    assert window.state.dataset.classes == ["dark", "light"]


def test_the_window_shows_before_the_slow_libraries_are_imported():
    script = (
        "import sys; from PySide6.QtWidgets import QApplication; from klgui.ui.app import create_window;"
        "app = QApplication([]); window = create_window(); window.show(); app.processEvents();"
        "print([name for name in ('pyqtgraph', 'scipy', 'sklearn', 'duckdb') if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[]"


def test_an_unknown_time_header_is_found_by_its_numbers(open_in_window, track_file):
    track_file.write_text(track_file.read_text().replace("time", "moment"))
    window = open_in_window(track_file)
    assert (window.state.dataset.kind, window.state.dataset.roles["time"]) == ("tracks", "moment")
    assert not window.page("data").banner.text()


def test_values_show_in_the_units_of_the_file(window, drop, track_file, settle):
    track_file.write_text(track_file.read_text().replace("time,x,y", "time (min),x (µm),y (µm)"))
    drop(track_file)
    shown = texts(window.page("data").facts)
    assert shown[shown.index("Speed") + 1] == "2.5 ± 1.9 µm/min"
    assert least_span(window.state.dataset.samples) == pytest.approx(38e-6, rel=0.05)  # 19 steps of 2
    window.navigator.go("explore")
    settle(window.jobs)
    view = window.page("explore").distributions
    speed = next(card for card in view.cards if card.figures.title == "Speed")
    axis = speed.plot.frames[0].x
    assert axis.title == "µm/min" and 5 < axis.limits[1] < 6
    window.page("explore").measure.buttons["emd"].click()
    settle(window.jobs)
    speed = next(card for card in view.cards if card.figures.title == "Speed")
    assert speed.figures.chosen.endswith("4.48 µm/min")  # 5 less 0.5, to within a bin


def test_an_image_with_five_channels_opens_full_size_and_every_page_shows_it(
    window, drop, tmp_path, click, settle
):
    random = np.random.default_rng(0)
    for place, label in enumerate(("dim", "lit")):
        (tmp_path / label).mkdir()
        for number in range(3):
            planes = random.integers(100, 120 + 60 * place, (5, 300, 280), np.uint16)
            tifffile.imwrite(
                tmp_path / label / f"{number}.tif", planes, imagej=True, metadata={"axes": "CYX"}
            )
    drop(tmp_path)
    page = window.page("data")
    click(
        page.view("gallery").gallery.viewport(), page.view("gallery").gallery.tile_box(0).center().toPoint()
    )
    click(page.selection.view_button)
    settle(window.jobs)
    viewer = window.findChild(SampleViewer)
    viewer.channel.setCurrentIndex(5)
    pixels = viewer.view.chart.panels[0].marks[0].pixels
    assert viewer.channel.count() == 6 and pixels.shape[:2] == (300, 280)
    greys = pixels[0, :, 0]
    assert min(greys) < 20 and max(greys) > 235  # from counts of 100 to 119
    viewer.close()
    window.navigator.go("explore")
    settle(window.jobs)
    view = window.page("explore").distributions
    view.cards[0].span_chosen.emit(100.0, 110.0)
    settle(window.jobs)
    assert view.samples.close_up.chart.panels[0].marks[0].pixels.any()
    window.state.set_experiment(Experiment(["js"]))
    window.commands.run()
    settle(window.jobs)
    assert window.page("results").summary.picture.isVisible()
