import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPushButton

from klgui.data.dataset import DataSource


def field(dialog, key):
    return next(form.fields[key] for form in dialog.options.forms.values() if key in form.fields)


def dialog_of(window):
    [dialog] = [dialog for dialog in window.findChildren(QDialog) if dialog.isVisible()]
    return dialog


@pytest.fixture
def adjust(window, click, settle):
    def adjust():
        window.page("data").changes.toggle.setChecked(True)
        click(window.page("data").import_button)
        settle(window.jobs)
        return dialog_of(window)

    return adjust


def test_a_missing_column_opens_the_dialog_and_naming_it_opens_the_data(
    window, drop, track_file, click, settle, qtbot
):
    track_file.write_text(track_file.read_text().replace("sample,label,subject", "walk,label,place"))
    drop(track_file)
    dialog = dialog_of(window)
    assert "no sample column" in dialog.banner.text() and "--" not in dialog.banner.text()
    assert dialog.options.roles["x"].value() == "x"
    qtbot.keyClicks(dialog.options.roles["sample"], "w")
    settle(window.jobs)
    assert not dialog.banner.isVisible() and len(dialog.preview.gallery.indices) == 24
    click(dialog.open_button)
    settle(window.jobs)
    assert window.state.dataset.kind == "tracks" and window.state.dataset.source.columns == {"sample": "walk"}


def test_a_question_can_be_answered_in_the_settings_too(window, drop, tmp_path, click, settle):
    rows = [f"{s},{s},0{day}/01/2020 10:00,{day},{day}" for s in "ab" for day in range(1, 6)]
    (tmp_path / "birds.csv").write_text("\n".join(["sample,label,time,x,y", *rows]))
    drop(tmp_path / "birds.csv")
    click(next(one for one in window.findChildren(QPushButton) if one.text() == "Import settings…"))
    settle(window.jobs)
    dialog = dialog_of(window)
    assert [answer.text().split(":")[0] for answer in dialog.banner.buttons] == ["Day first", "Month first"]
    click(dialog.banner.buttons[0])
    settle(window.jobs)
    assert not dialog.banner.buttons
    click(dialog.open_button)
    settle(window.jobs)
    assert window.state.dataset.samples[0].content.step == 24 * 3600


def test_a_bad_cell_is_marked_with_its_row(window, drop, track_file, adjust):
    lines = track_file.read_text().splitlines()
    lines[299] = lines[299].rpartition(",")[0] + ",oops"
    track_file.write_text("\n".join(lines))
    drop(track_file)
    table = adjust().preview.table.content
    [((row, column), reason)] = table.faults.items()
    assert table.rows[row][column] == "oops" and table.numbers[row] == 300 and reason.startswith("Row 300")


def test_correcting_the_unit_rescales_the_tracks_and_keeps_edits_to_the_tree(
    window, drop, track_file, adjust, click, settle, qtbot
):
    drop(track_file)
    before = window.state.dataset.samples[0].content
    window.state.set_tree(window.state.dataset.tree.renamed("slow", "stroll"))
    dialog = adjust()
    click(dialog.options.folds["Units and time"].toggle)
    unit = field(dialog, "length_unit")
    for _ in range(unit.findData("mm")):
        qtbot.keyClick(unit, Qt.Key.Key_Down)
    click(dialog.open_button)
    settle(window.jobs)
    after = window.state.dataset.samples[0].content
    assert after.position == pytest.approx(before.position / 1000)
    assert "stroll" in window.state.dataset.classes


def test_a_refused_setting_keeps_the_dialog_and_cancel_keeps_the_data(
    window, drop, image_folder, adjust, click, settle, qtbot
):
    drop(image_folder)
    before, dialog = window.state.dataset, adjust()
    qtbot.keyClicks(field(dialog, "size"), "huge")
    qtbot.keyClick(field(dialog, "size"), Qt.Key.Key_Return)
    click(dialog.open_button)
    assert dialog.isVisible() and "whole number" in dialog.banner.text()
    click(dialog.cancel_button)
    settle(window.jobs)
    assert window.state.dataset is before


def test_images_with_no_visible_class_get_one_from_a_pattern(
    window, drop, image_folder, click, settle, qtbot
):
    for file in list(image_folder.glob("*/*.png")):
        file.rename(image_folder / f"{file.stem}-{file.parent.name}-shot.png")
    drop(image_folder)
    assert window.state.dataset.unlabelled == 12
    click(window.page("data").question.buttons[1])
    settle(window.jobs)
    dialog = dialog_of(window)
    qtbot.keyClicks(field(dialog, "label_pattern"), "*-{label}-shot")
    click(dialog.open_button)
    settle(window.jobs)
    assert window.state.dataset.counts() == {"dark": 6, "light": 6}


def test_a_time_takes_a_unit_and_enter_opens(window, drop, track_file, adjust, click, settle, qtbot):
    drop(track_file)
    dialog = adjust()
    assert dialog.preview.samples_card.title.text() == "The file gives 24 tracks in 3 classes"
    click(dialog.options.folds["Resampling and filters"].toggle)
    qtbot.keyClicks(field(dialog, "step"), "0.05 min")
    qtbot.keyClick(field(dialog, "step"), Qt.Key.Key_Return)
    settle(window.jobs)
    assert window.state.dataset.samples[0].content.step == 3


def test_the_preview_shows_a_file_of_samples_and_counts_them_all(window, drop, tmp_path, adjust):
    (folder := tmp_path / "walks").mkdir()
    for name in ("one", "two"):
        rows = (f"{name}{s},{t},{t * (s + 1)},{s}" for s in range(2) for t in range(9))
        (folder / f"walk {name}.csv").write_text("\n".join(["sample,time,x,y", *rows]))
    (folder / "labels.csv").write_text("sample,label\none0,a\none1,b\ntwo0,a\ntwo1,b")
    drop(folder)
    preview = adjust().preview
    assert preview.file.value().endswith("walk one.csv")
    assert preview.samples_card.title.text() == "The files give 4 tracks in 2 classes"


def test_a_role_that_has_no_effect_is_said(window, drop, track_file, adjust, settle):
    header, *rows = track_file.read_text().splitlines()
    track_file.write_text("\n".join([f"{header},tall", *(f"{row},1.{n % 7}" for n, row in enumerate(rows))]))
    drop(track_file)
    dialog = adjust()
    dialog.options.take(DataSource("", {"lat": "tall"}))
    settle(window.jobs)
    assert dialog.banner.isVisible()


def test_the_sheet_comes_last_and_the_preview_has_the_users_classes(window, drop, tmp_path, adjust):
    (folder := tmp_path / "walks").mkdir()
    for name in "123":
        (folder / f"run{name}.csv").write_text(
            "time,x,y\n" + "".join(f"{t},{t * ord(name)},0\n" for t in range(9))
        )
    (folder / "about.csv").write_text("file,label\nrun1.csv,a\nrun2.csv,b\nrun3.csv,c")
    drop(folder)
    window.state.set_tree(window.state.dataset.tree.merged(["a", "b"], "ab"))
    preview = adjust().preview
    assert preview.file.value().endswith("run1.csv")
    assert preview.samples_card.title.text() == "The files give 3 tracks in 2 classes"


@pytest.mark.parametrize("offered", [[], ["masks"], ["masks", "parts"], ["boxes"]])
def test_images_are_previewed_with_the_settings_that_apply(offered, window, drop, image_folder, adjust):
    mask = np.zeros((24, 24), np.uint8)
    mask[4:20, 4:20], mask[8:16, 8:16] = 128, 255 if "parts" in offered else 128
    for photo in list(image_folder.glob("*/*.png")):
        if "masks" in offered:
            Image.fromarray(mask).save(photo.with_stem(f"{photo.stem}_mask"))
        elif offered:
            photo.with_suffix(".txt").write_text("0 0.3 0.3 0.4 0.4\n1 0.7 0.7 0.4 0.4\n")
    drop(image_folder)
    dialog = adjust()
    assert [key for key in ("masks", "parts", "boxes") if field(dialog, key).isVisible()] == offered
    assert dialog.preview.samples_card.title.text().endswith(window.page("data").heading.finding.text())
