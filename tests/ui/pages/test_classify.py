import dataclasses
import shutil
import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel

from klgui.core.presets import PRESETS
from klgui.data.images import kept
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.methods import METHODS
from klgui.evaluation.run import Trial
from klgui.features.pretrained import weights
from klgui.ui.pages.classify import page as classify_page


@pytest.fixture
def classify(window, drop, click, settle):
    def classify(path):
        drop(path)
        click(window.page("data").classify_button)
        settle(window.jobs)
        return window.page("classify")

    return classify


@pytest.fixture
def tick(click, qtbot):
    def tick(page, name):
        if not page.methods.isVisible():
            click(page.more.toggle)
        qtbot.waitUntil(lambda: page.methods.boxes[name].height() > 8)  # until it is laid out
        click(page.methods.boxes[name], QPoint(8, 8))

    return tick


@pytest.fixture
def choose(qtbot):
    def choose(choice, key):
        steps = choice.findData(key) - choice.currentIndex()
        for _ in range(abs(steps)):
            qtbot.keyClick(choice, Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)
        assert choice.value() == key

    return choose


@pytest.fixture
def slow_run(monkeypatch):
    """Holds a run until it is cancelled, and then lets it finish as one that cannot be interrupted would."""
    began, original = threading.Event(), Trial.steps

    def steps(trial, progress):
        *_, result = original(trial, progress)
        began.set()
        progress._cancelled.wait(20)
        yield result

    monkeypatch.setattr(Trial, "steps", steps)
    return began


@pytest.mark.parametrize(("data", "each"), [("image_folder", [6, 6]), ("track_file", [8, 8, 8])])
def test_two_clicks_lead_from_dropped_data_to_a_confusion_matrix(
    window, classify, click, settle, request, data, each
):
    click(classify(request.getfixturevalue(data)).run_button)
    settle(window.jobs)
    results = window.page("results")
    assert results.matrices.first.isVisible()
    assert np.array_equal(results.matrix.confusion.counts, np.diag(each))


def test_both_ways_a_grouped_plan_and_a_parameter_reach_the_engine(
    window, classify, track_file, click, tick, choose, settle, qtbot
):
    page = classify(track_file)
    tick(page, "auto")
    tick(page, "js")
    click(page.mode.buttons["both"])
    choose(page.plan.kind, "grouped")
    click(page.fold.toggle)
    qtbot.keyClicks(page.form.fields["bins"], "12")
    click(page.run_button)
    settle(window.jobs)
    made = [run.result.description for run in window.state.runs]
    assert [(d.method, d.hierarchical, d.split, d.settings) for d in made] == [
        ("js", hierarchical, "grouped:5", {"bins": 12}) for hierarchical in (False, True)
    ]
    assert window.state.experiment.mode == "both"


def test_a_run_is_outdated_only_by_settings_that_it_used(
    window, classify, track_file, click, tick, settle, qtbot
):
    page = classify(track_file)
    for name in ("auto", "js", "emd-svm"):
        tick(page, name)
    click(page.run_button)
    settle(window.jobs)
    click(window.top_bar.steps["classify"])
    qtbot.keyClicks(page.form.fields["C"], "2")
    qtbot.keyClick(page.form.fields["C"], Qt.Key.Key_Return)
    state = window.state
    outdated = {run.result.description.method: bool(state.outdated(run)) for run in state.runs}
    assert outdated == {"js": False, "emd-svm": True}


def test_a_class_too_small_for_the_plan_is_said_before_running(window, classify, image_folder, settle, qtbot):
    page = classify(image_folder)
    for _ in range(2):
        qtbot.keyClick(page.plan.count, Qt.Key.Key_Up)
    settle(window.jobs)
    assert "'dark' has 6" in page.banner.text() and not page.run_button.isEnabled()


@pytest.mark.parametrize("size", [1, 3])
def test_a_tiny_class_does_not_keep_the_usual_test_from_running(
    size, window, classify, image_folder, click, settle
):
    (image_folder / "rare").mkdir()
    for number in range(size):
        pixels = np.random.default_rng(number).integers(100, 130, (24, 24, 3), np.uint8)
        Image.fromarray(pixels).save(image_folder / "rare" / f"{number}.png")
    click(classify(image_folder).run_button)
    settle(window.jobs)
    page = window.page("results")
    said = " ".join(label.text() for label in page.findChildren(QLabel) if label.isVisible())
    assert page.matrix.confusion.counts.sum(axis=1).tolist() == [6, 6, size * (size > 1)]
    assert ("not tested: 'rare'" in said) == (size == 1)


def test_own_train_and_test_folders_are_the_usual_plan(classify, image_folder, tmp_path):
    for part in ("train", "test"):
        shutil.copytree(image_folder, tmp_path / "parted" / part)
    assert classify(tmp_path / "parted").plan.kind.value() == "given"


def test_a_second_data_set_tests(window, classify, image_folder, tmp_path, choose, click, settle):
    shutil.copytree(image_folder / "light", tmp_path / "later" / "light")
    page = classify(image_folder)
    choose(page.plan.kind, "second")
    assert not page.run_button.isEnabled()
    page.plan.set_test(str(tmp_path / "later"))
    click(page.run_button)
    settle(window.jobs)
    [run] = window.state.runs
    assert run.test.name == "later" and run.result.confusion.counts.tolist() == [[0, 0], [0, 6]]


def test_custom_offers_only_combinations_that_the_engine_accepts(
    window, classify, image_folder, tick, choose
):
    page = classify(image_folder)
    tick(page, "custom")
    chooser, seen = page.methods.recipes["custom"], set()

    def each(key):
        field = chooser.fields[key]
        for place in range(field.count()):
            choose(field, field.itemData(place))
            yield

    for _ in each("features"):
        for _ in each("density"):
            for _ in each("classifier"):
                METHODS["custom"].recipe(window.state.dataset, chooser.values())
                seen.add((chooser.values()["features"], chooser.values()["density"]))
    assert ("pixels", "holistic") in seen and ("dct", "holistic") not in seen


def test_the_papers_protocol_runs_and_leaves_the_data_as_it_was(
    window, classify, image_folder, click, settle
):
    page, preset = classify(image_folder), PRESETS["vasconcelos2004"]
    before = window.state.dataset
    own = window.state.experiment
    click(page.choices.buttons["paper"], QPoint(8, 8))
    assert page.protocol_card.isVisible() and not page.plan.isVisible()
    page.refresh()
    click(page.run_button)
    settle(window.jobs)
    made = [run.result.description for run in window.state.runs]
    assert [(d.method, d.split) for d in made] == [(method, preset.split) for method in preset.methods]
    assert window.state.dataset is before and not any(map(window.state.outdated, window.state.runs))
    assert window.state.experiment == own


def test_the_page_opens_on_three_choices_that_follow_the_ticks(window, classify, track_file, click, tick):
    page = classify(track_file)

    def marked():
        return [key for key, radio in page.choices.buttons.items() if radio.isChecked()]

    assert marked() == ["best"] and not page.methods.isVisible() and not page.network.isVisible()
    for key, methods in (("paper", ["kl-svm"]), ("measures", ["kl", "js", "emd"])):
        click(page.choices.buttons[key].parentWidget(), QPoint(4, 4))
        assert marked() == [key] and window.state.experiment.methods == methods
    tick(page, "js")
    assert marked() == [] and window.state.experiment.methods == ["kl", "emd"]
    tick(page, "js")
    assert marked() == ["measures"]


def test_a_tick_leaves_the_protocol_and_stored_methods_unfold(
    window, classify, image_folder, click, tick, settle
):
    page = classify(image_folder)
    click(page.choices.buttons["paper"], QPoint(8, 8))
    tick(page, "emd")
    assert page.plan.isVisible() and window.state.experiment.methods == ["emd"]
    click(page.more.toggle)
    window.state.set_experiment(Experiment(["knn", "js"]))
    settle(window.jobs)
    assert page.methods.boxes["knn"].isVisible() and page.methods.boxes["knn"].isChecked()


def test_files_that_vanish_before_a_run_are_a_message(window, classify, image_folder, click, settle):
    Image.new("RGB", (24, 24), (1, 2, 3)).save(image_folder / "dark" / "never-cached.png")
    page = classify(image_folder)
    shutil.rmtree(image_folder)
    kept.forget()
    click(page.run_button)
    settle(window.jobs)
    assert "did not finish" in window.banner.text() and ".png" in window.banner.text()
    assert window.state.dataset and not window.state.runs


@pytest.mark.parametrize("interruption", ["cancel", "other data", "close"])
def test_an_interrupted_run_never_shows(
    window, classify, track_file, image_folder, slow_run, drop, click, settle, qtbot, interruption
):
    click(classify(track_file).run_button)
    qtbot.waitUntil(slow_run.is_set)
    if interruption == "cancel":
        click(window.status_bar.cancel_button)
    elif interruption == "other data":
        drop(image_folder)
    else:
        window.close()
    settle(window.jobs)
    assert window.state.runs == () and window.navigator.step != "results"


def test_run_repeats_a_run_only_if_its_data_has_changed(window, classify, track_file, click, settle):
    page = classify(track_file)

    def run():
        window.navigator.go("classify")
        click(page.run_button)
        settle(window.jobs)
        return window.state.runs

    [first] = run()
    assert run() == (first,)
    window.state.set_runs([dataclasses.replace(first, data_changed=True)])
    settle(window.jobs)
    board = window.page("results").leaderboard
    assert board._note(board.board[0]) == "data has changed"
    [again] = run()
    assert not again.data_changed and again.result is not first.result


def test_an_occluded_run_shows_its_samples_as_they_were_tested(window, classify, image_folder, click, settle):
    page = classify(image_folder)
    page.plan.occlusion.slider.setValue(10)
    click(page.run_button)
    settle(window.jobs)
    shown = window.page("results").samples.gallery._dataset.samples[0].content.pixels(None, True)
    assert (shown == 0).mean() == pytest.approx(0.5, abs=0.02)


def test_results_says_that_the_first_run_is_under_way(window, classify, track_file, slow_run, click, settle):
    click(classify(track_file).run_button)
    click(window.top_bar.steps["results"])
    page = window.page("results")
    assert page.heading.finding.text() == "Running…" and page.start_button.isHidden()
    click(window.status_bar.cancel_button)
    settle(window.jobs)
    assert page.heading.finding.text() == "No results yet" and page.start_button.isVisible()


def test_the_network_is_downloaded_only_after_one_yes(
    window, classify, image_folder, click, answer, settle, monkeypatch
):
    fetched = []
    monkeypatch.setattr(weights, "download", fetched.append)
    monkeypatch.setattr(weights, "is_downloaded", lambda: bool(fetched))
    page = classify(image_folder)
    monkeypatch.setattr(classify_page, "estimate", lambda *_: 1.0)  # it would look for the weights
    box = page.network.box
    click(box, QPoint(8, 8))
    assert "88 MB" in answer(window, "Cancel") and not fetched and not box.isChecked()
    click(box, QPoint(8, 8))
    answer(window, "Download 88 MB")
    for _ in range(2):
        click(box, QPoint(8, 8))
        settle(window.jobs)
    assert len(fetched) == 1 and box.isChecked()
    [run] = window.state.experiment.runs(window.state.dataset)
    assert run.description.settings == {"pretrained": "dinov2-small"}


def test_the_preview_shows_the_stages_and_the_rounds_that_the_run_then_has(
    window, classify, track_file, click, tick, choose, settle
):
    page = classify(track_file)
    assert not page.preview.tree.chart.panels[0].aids[1:]
    tick(page, "auto")
    tick(page, "js")
    click(page.mode.buttons["hierarchical"])
    choose(page.plan.kind, "holdout")
    settle(window.jobs)
    (tree,), (rounds,) = page.preview.tree.chart.panels, page.preview.rounds.chart.panels
    assert list(tree.y.names) == ["jog", "sprint", "slow"]
    assert [(tag.text, tag.y) for tag in tree.aids] == [("Stage 2", 0.5), ("Stage 1", 1.25)]
    assert "first 5 of 20" in page.preview.rounds_card.subline.text()
    click(page.run_button)
    settle(window.jobs)
    drawn = [sum(right - left for left, _, right, _ in mark.corners) for mark in rounds.marks]
    splits = window.state.runs[0].result.splits[:5]
    assert drawn == [len(part) for split in splits for part in (split.train, split.test)]


def test_the_tick_says_how_to_add_the_networks_packages(
    window, classify, image_folder, click, settle, monkeypatch
):
    monkeypatch.setattr(weights, "PACKAGES", ("not_installed",))
    box = classify(image_folder).network.box
    click(box, QPoint(8, 8))
    settle(window.jobs)
    assert "-m pip install not_installed" in window.banner.text() and not box.isChecked()
