"""Saved files against later changes of klgui itself."""

import dataclasses

import msgspec
import numpy as np
import pytest
from msgspec import structs

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data import load
from klgui.evaluation import auto
from klgui.evaluation.run import Trial
from klgui.features import motion
from klgui.features.extractor import FEATURES
from klgui.models.training import train
from klgui.storage.model_file import load_model, save_model
from klgui.storage.project.manifest import is_whole
from tests.release import FOLDER
from tests.storage.examples import described, finished, opened, write_images, write_tracks
from tests.storage.test_projects import reopened, saved


@pytest.fixture
def walks(tmp_path):
    return opened(write_tracks(tmp_path / "walks.csv"))


def repeated(run):
    return Trial.repeating(run.result, run.dataset, Progress()).run(Progress()).decisions


def test_other_rounding_is_no_change_of_the_data(walks, tmp_path, monkeypatch):
    path, read = saved(tmp_path / "a.klgui", walks, [finished(walks)]), load.load

    def rounded_otherwise(source, progress):
        dataset = read(source, progress)
        samples = tuple(
            structs.replace(
                s, content=structs.replace(s.content, position=np.nextafter(s.content.position, 9))
            )
            for s in dataset.samples
        )
        return dataclasses.replace(dataset, samples=samples)

    monkeypatch.setattr(load, "load", rounded_otherwise)
    back = reopened(path)
    (run,) = back.runs
    assert run.dataset.samples[0].content.digest != walks.samples[0].content.digest
    assert back.changes == {} and is_whole(run.dataset) and not run.data_changed
    assert repeated(run).predicted.tolist() == run.result.decisions.predicted.tolist()


def test_data_is_read_as_it_was_when_a_guess_has_changed(walks, tmp_path, monkeypatch):
    path, read = saved(tmp_path / "a.klgui", walks, [finished(walks)]), load.load

    def guessing_otherwise(source, progress):
        return read(msgspec.structs.replace(source, settings={"step": 2.0, **source.settings}), progress)

    monkeypatch.setattr(load, "load", guessing_otherwise)
    back = reopened(path)
    assert back.changes == {} and back.dataset.samples[0].content.step == 1


def test_an_old_run_is_explained_by_its_own_views_and_splits(walks, tmp_path, monkeypatch):
    run = finished(walks, "auto")
    path = saved(tmp_path / "a.klgui", walks, [run])
    monkeypatch.setattr(auto.AutoMethod, "resolve", lambda *_: pytest.fail("today's views were asked for"))
    monkeypatch.setattr("klgui.evaluation.splits.Plan.split", lambda *_: pytest.fail("split anew"))
    (back,) = reopened(path).runs
    trial = Trial.repeating(back.result, back.dataset, Progress())
    made = trial.predict(trial.fit(1, Progress()), 1, Progress())
    then = run.result.decisions
    np.testing.assert_allclose(made.scores.max(1), then.confidence[then.split == 1], rtol=1e-6)


@pytest.mark.parametrize("name", ["window", "subjects", "labelled-tracks", "labelled-images", "colour"])
def test_runs_of_format_1_are_explained_by_the_models_that_made_them(name, tmp_path):
    first = reopened(FOLDER / f"{name}.klgui")
    again = reopened(saved(tmp_path / "a.klgui", first.dataset, first.runs, include=True))
    assert (again.changes, again.dataset.counts()) == ({}, first.dataset.counts())
    for run in again.runs:
        made, then = repeated(run), run.result.decisions
        assert made.predicted.tolist() == then.predicted.tolist()
        np.testing.assert_allclose(made.confidence, then.confidence, atol=2e-3)


def test_a_learned_tree_of_format_1_gains_its_warning():
    runs = reopened(FOLDER / "window.klgui").runs
    warned = ["learned_tree" in [found.code for found in run.result.diagnostics] for run in runs]
    assert any(warned) and warned == [run.result.description.hierarchical for run in runs]


def test_a_new_revision_outdates_runs_and_refuses_models(walks, tmp_path, monkeypatch):
    path = saved(tmp_path / "a.klgui", walks, [finished(walks)])
    save_model(train(described(walks), walks, Progress()), tmp_path / "a.klmodel", Progress())
    monkeypatch.setitem(FEATURES, "observables", dataclasses.replace(FEATURES["observables"], revision=2))
    (run,) = reopened(path).runs
    assert run.outdated(walks.labelling, {}).code == "other_version"
    for use in (lambda: repeated(run), lambda: load_model(tmp_path / "a.klmodel")):
        with pytest.raises(KlguiError, match=r"(?i)another version of klgui.*the feature observables"):
            use()


@pytest.mark.parametrize("method", ["auto", "js", "bayes", "kl-svm"])
def test_probes_notice_a_changed_constant(method, walks, tmp_path, monkeypatch):
    save_model(train(described(walks, method), walks, Progress()), tmp_path / "a.klmodel", Progress())
    assert len(load_model(tmp_path / "a.klmodel").probes.inputs) == 3
    monkeypatch.setattr(motion, "ACCELERATION_LAG", 3)
    with pytest.raises(KlguiError, match="another version of klgui: its stored test inputs"):
        load_model(tmp_path / "a.klmodel")


def test_probes_notice_changed_image_features(tmp_path, monkeypatch):
    photos = opened(write_images(tmp_path / "photos"))
    save_model(train(described(photos, "gauss-svm"), photos, Progress()), tmp_path / "a.klmodel", Progress())
    dct = FEATURES["dct"]
    monkeypatch.setitem(FEATURES, "dct", dataclasses.replace(dct, bag=lambda *given: 1.01 * dct.bag(*given)))
    with pytest.raises(KlguiError, match="another version of klgui"):
        load_model(tmp_path / "a.klmodel")
