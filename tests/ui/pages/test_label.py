import csv

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QCoreApplication, QMimeData, QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QInputDialog

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.densities.encoder import Encoder
from klgui.models.training import train
from klgui.ui.tools.predict.window import PredictionWindow
from klgui.ui.widgets import gallery as gallery_module
from klgui.ui.widgets.gallery import SELECTION
from tests.synthetic import described

Key = Qt.Key


def write_table(path, label, count=60, centres=(0, 2)):
    random, lines = np.random.default_rng(count), ["sample,label,u,v"]
    for number in range(count):
        rows = random.normal(centres[number % len(centres)], 1, (20, 2))
        lines += (f"s{number},{label(number)},{u:.3f},{v:.3f}" for u, v in rows)
    path.write_text("\n".join(lines))
    return path


@pytest.fixture
def press(qtbot, window, settle):
    def press(key, modifier=Qt.KeyboardModifier.NoModifier):
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        qtbot.keyClick(window.focusWidget() or window, key, modifier)
        settle(window.jobs)

    return press


@pytest.fixture
def label_view(open_in_window, click, settle):
    def label_view(location):
        window = open_in_window(location)
        click(window.page("data").shown.buttons["label"])
        settle(window.jobs)
        return window.page("data").view("label")

    return label_view


def test_from_a_cameras_folder_to_two_classes(tmp_path, open_in_window, click, settle, press, qtbot):
    (tmp_path / "photos").mkdir()
    for number in range(14):
        pixels = np.random.default_rng(number).integers(40, 90, (8, 8), np.uint8) + 120 * (number % 2)
        Image.fromarray(pixels).save(tmp_path / "photos" / f"IMG_{number:04}.png")
    window = open_in_window(tmp_path / "photos")
    page, state = window.page("data"), window.state
    click(page.question.buttons[0])
    settle(window.jobs)
    view = page.view("label")
    assert page.heading.finding.text() == "0 of 14 images have a label"
    first, second, third = view.gallery.indices[:3]
    assert first % 2 != second % 2 and state.selection.tolist() == [first]
    for name in ("zinc", "ash"):
        press(Key.Key_N)
        (dialog,) = (one for one in window.findChildren(QInputDialog) if one.isVisible())
        qtbot.keyClicks(dialog.focusWidget(), name + "\r")
        settle(window.jobs)
    press(Key.Key_1)
    assert [state.dataset.samples[i].label for i in (first, second, third)] == ["zinc", "ash", "zinc"]
    click(view.mode.buttons["all"])
    settle(window.jobs)
    assert np.count_nonzero(np.diff(view.gallery.indices % 2)) == 1
    for _ in range(3):
        press(Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert state.dataset.unlabelled == 14 and not state.dataset.classes


def test_accepting_finishing_exporting_and_saving(
    tmp_path, label_view, window, press, click, settle, choose_file, pick, monkeypatch
):
    view = label_view(write_table(tmp_path / "t.csv", lambda n: "ab"[n % 2] * (n < 40), 80))
    state, batch = window.state, view.gallery.indices.tolist()
    monkeypatch.setattr(Encoder, "densities", None)
    nearest = view.reason.strips[0].indices
    assert len(batch) == 10 and len(nearest) == 3 and (nearest % 2 == batch[0] % 2).all()
    for _ in batch:
        assert view.gallery.indices.tolist() == batch
        press(Key.Key_Return)
    assert [state.dataset.samples[i].label for i in batch] == ["ab"[i % 2] for i in batch]
    assert not set(view.gallery.indices) & set(batch) and "may lean high" in view.curve.subline.text()
    click(view.finish.accept_button)
    settle(window.jobs)
    origins = state.dataset.origins.tolist()
    assert origins.count("user") == 10 and origins.count("model") > 15 and origins.count("file") == 40
    choose_file(tmp_path / "labels.csv")
    click(view.finish.export_button)
    settle(window.jobs)
    rows = csv.DictReader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines())
    assert [row["label_origin"] for row in rows] == origins
    choose_file(tmp_path / "p.klgui")
    pick("Save project")
    pick("Close data")
    window.commands.open(DataSource(str(tmp_path / "p.klgui")))
    settle(window.jobs)
    assert state.dataset.origins.tolist() == origins


def test_keep_and_change_labels_that_look_wrong(tmp_path, label_view, window, press, click, settle):
    view = label_view(write_table(tmp_path / "t.csv", lambda n: "ab"[(n + (n in (4, 9))) % 2]))
    first, second = view.gallery.indices
    assert {first, second} == {4, 9} and view.mode.buttons["wrong"].text() == "Look wrong (2)"
    own, suggested = (window.state.dataset.targets[strip.indices].tolist() for strip in view.reason.strips)
    assert own == [1 - first % 2] * 3 and suggested == [first % 2] * 3
    click(view.reason.keep_button)
    settle(window.jobs)
    click(view.reason.accept_button)
    settle(window.jobs)
    assert window.state.dataset.labelling.corrections == {f"s{second}": "ab"[second % 2]}
    assert window.state.dataset.labelling.kept == (f"s{first}",) and not len(view.gallery.indices)


def test_digits_and_dragging_label_the_selection_of_another_view(
    tmp_path, open_in_window, press, click, qtbot, monkeypatch
):
    window = open_in_window(write_table(tmp_path / "t.csv", lambda n: "ab"[n % 2], 8))
    gallery, tree = window.page("data").view("gallery").gallery, window.side_bar.classes.tree
    places = [gallery.tile_box(place).center().toPoint() for place in range(3)]
    click(gallery.viewport(), places[0])
    click(gallery.viewport(), places[2], Qt.KeyboardModifier.ShiftModifier)
    press(Key.Key_2)
    assert window.state.dataset.labelling.corrections == {"s0": "b", "s2": "b"}

    def drop_on_a(source, count):  # a real drag needs a window system
        data = QMimeData()
        data.setData(SELECTION, b"")
        place = QPointF(tree.visualItemRect(tree.rows["a"]).center())
        how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        for kind in (QDragEnterEvent, QDropEvent):
            QCoreApplication.sendEvent(tree.viewport(), kind(place, *how))

    monkeypatch.setattr(gallery_module, "drag_selection", drop_on_a)
    start = gallery.tile_box(gallery.indices.tolist().index(1)).center().toPoint()
    qtbot.mousePress(gallery.viewport(), Qt.MouseButton.LeftButton, pos=start)
    qtbot.mouseMove(gallery.viewport(), start + QPoint(30, 0))
    qtbot.mouseRelease(gallery.viewport(), Qt.MouseButton.LeftButton, pos=start)
    assert window.state.dataset.labelling.corrections == {"s1": "a"}
    press(Key.Key_Backspace)
    assert window.state.dataset.unlabelled == 3


def test_unknown_samples_are_a_group_of_their_own(tmp_path, open_in_window, click, settle):
    window = open_in_window(write_table(tmp_path / "t.csv", lambda n: "ab"[n % 2]))
    data = window.state.dataset
    shown = PredictionWindow(window.context, None, train(described(data, "js"), data, Progress()))
    shown.show()
    shown.open_paths([str(write_table(tmp_path / "new.csv", lambda n: "", 12, (0, 2, 6)))])
    settle(window.jobs)
    click(shown.listing.group.buttons["unknown"])
    settle(window.jobs)
    assert {2, 5, 8, 11} <= set(shown.listing.gallery.indices) and len(shown.listing.gallery.indices) < 7

    assert "as none of these" in shown.heading.finding.text()
    shown.close()
