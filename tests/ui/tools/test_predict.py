import csv
from itertools import product

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt

from klgui.ui.pages.results.run_exports import RunExports
from klgui.ui.services.question_card import QuestionCard
from klgui.ui.tools.predict.window import PredictionWindow
from tests.storage.examples import write_images, write_tracks


@pytest.fixture
def use_model(with_run, click, settle):
    def use_model(location):
        window = with_run(location)
        click(window.findChild(RunExports).use_button)
        settle(window.jobs)
        return window.findChild(PredictionWindow)

    return use_model


def test_dropped_images_are_labelled_explained_and_exported(
    use_model, drop, click, choose_file, settle, window, tmp_path
):
    labeller = use_model(write_images(tmp_path / "old", each=10))
    new = write_images(tmp_path / "new", 1, 2, labelled=False)
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (11, 11, 3), np.uint8)).save(new / "noise.png")
    (new / "broken.png").write_text("not a picture")
    drop(*sorted(new.iterdir()), onto=labeller)
    assert "far" not in labeller.banner.text() and "broken.png" in labeller.banner.text()
    assert "as none of these" in labeller.heading.finding.text()
    gallery, found = labeller.listing.gallery, labeller.found
    names = [found.dataset.samples[index].name for index in gallery.indices]
    assert names[0] == "noise.png" and np.all(np.diff(found.confidence[gallery.indices[1:]]) >= 0)
    click(gallery.viewport(), gallery.tile_box(names.index("00.png")).center().toPoint())
    settle(window.jobs)
    assert labeller.why.heading.finding.text() == "Why 00.png looked like dark"
    labeller.listing.threshold.slider.setValue(90)
    choose_file(tmp_path / "labels")
    click(labeller.export_button)
    rows = list(csv.DictReader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines()))
    assert [row["label"] for row in rows[:2]] == ["dark", "dark"] and len(rows) == 7
    assert [row["not_sure"] == "yes" for row in rows] == (found.confidence < 0.9).tolist()


def test_a_saved_model_opens_by_a_drop_and_needs_no_training_data(
    use_model, drop, click, choose_file, settle, window, tmp_path
):
    first = use_model(write_tracks(tmp_path / "old.csv", header="sample,label,t,x (mm),y (mm)", scale=1000))
    choose_file(tmp_path / "gaits")
    click(first.save_button)
    settle(window.jobs)
    first.close()
    window.state.set_dataset(None)
    drop(tmp_path / "gaits.klmodel")
    (labeller,) = (each for each in window.findChildren(PredictionWindow) if each.isVisible())
    drop(write_images(tmp_path / "photos"), onto=labeller)
    assert "holds images, but the training data held tracks" in labeller.banner.text()
    drop(write_tracks(tmp_path / "new.csv", 1, 2, "id,t,x,y", 1000), onto=labeller)
    card = labeller.findChild(QuestionCard)
    assert "Which unit is meant?" in card.question.text() and "--set" not in card.question.text()
    assert card.tables and not labeller.banner.isVisible()
    click(next(button for button in card.buttons if button.text() == "Millimetres"))
    assert not any(each.isVisible() for each in labeller.findChildren(QuestionCard))
    settle(window.jobs)
    assert not labeller.found.far.any() and not labeller.banner.text()
    assert labeller.why.explainer.explanation.complete


def test_the_threshold_chosen_in_results_is_where_labelling_starts(with_run, track_file, click, settle):
    window = with_run(track_file)
    window.page("results").samples.coverage.moved.emit(0.62)
    click(window.findChild(RunExports).use_button)
    settle(window.jobs)
    assert window.findChild(PredictionWindow).listing.threshold.value() == pytest.approx(0.62)


def test_corrected_answers_join_the_study_and_the_others_are_model_labelled(
    use_model, drop, click, settle, window, qtbot, tmp_path
):
    labeller = use_model(write_images(tmp_path / "old", each=10))
    drop(write_images(tmp_path / "new", 1, 3, labelled=False), onto=labeller)
    before, listing = labeller.found, labeller.listing
    assert before.score is None
    index = int(np.flatnonzero(before.answers == before.classes.index("light/red"))[0])
    listing.choose(index)
    qtbot.keyClick(listing.correction, Qt.Key.Key_Down)
    assert f"dark: {before.counts['dark'] + 1}" in labeller.counts.text()
    header, *rows = labeller.found.rows()
    assert (rows[index][1], rows[index][header.index("label_origin")]) == ("dark", "user")
    click(labeller.add_button)
    settle(window.jobs)
    study = window.state.dataset
    added = {s.name: (s.label, origin) for s, origin in zip(study.samples, study.origins, strict=True)}
    for place, (sample, answer) in enumerate(zip(before.dataset.samples, before.answers, strict=True)):
        guess = ("", "") if before.doubted[place] else (before.classes[answer], "model")
        assert added[f"new/{sample.name}"] == (("dark", "user") if place == index else guess)


def write_stripes(folder, seed, gain):
    random = np.random.default_rng(seed)
    for label, number in product(("across", "down"), range(12)):
        wave = 40 * np.sin(np.arange(32) + random.uniform(0, 6)) + random.normal(0, 6, (32, 32))
        (folder / label).mkdir(parents=True, exist_ok=True)
        pixels = gain * (170 + (wave.T if label == "across" else wave))
        Image.fromarray(pixels.astype(np.uint8)).save(folder / label / f"{number}.png")
    return folder


def test_darker_images_are_offered_a_model_that_evens_out_exposure(
    use_model, drop, click, settle, window, tmp_path
):
    first = use_model(write_stripes(tmp_path / "old", 0, 1.0))
    drop(write_stripes(tmp_path / "same", 1, 1.0), onto=first)
    assert not first.banner.text() and " of 24 (balanced accuracy" in first.heading.subline.text()
    drop(write_stripes(tmp_path / "dark", 2, 0.5), onto=first)
    assert first.found.doubted.all() and "mainly in exposure" in first.banner.text()
    click(first.banner.buttons[0])
    settle(window.jobs)
    (second,) = (each for each in window.findChildren(PredictionWindow) if each is not first)
    assert second.found.doubted.mean() < 0.3 and not second.banner.text()
