"""Saved files against later changes of klgui itself."""

import dataclasses

import numpy as np
import pytest
from msgspec import structs

from klgui.core.progress import Progress
from klgui.data import load
from klgui.evaluation import auto
from klgui.evaluation.run import Trial
from klgui.exploration.explanations.case import Refit, trace_prediction
from klgui.storage.project.manifest import is_whole
from tests.release import FOLDER
from tests.storage.examples import finished, opened, write_tracks
from tests.storage.test_projects import reopened, saved


@pytest.fixture
def walks(tmp_path):
    return opened(write_tracks(tmp_path / "walks.csv"))


def repeated(run):
    return Trial.repeating(run.result, run.dataset, Progress()).run(Progress()).decisions


def test_other_rounding_is_no_change_of_the_data(walks, tmp_path, monkeypatch):
    path, read = saved(tmp_path / "a.klgui", walks, [finished(walks)]), load.load

    def rounded_otherwise(*given):
        dataset = read(*given)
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
    path = saved(tmp_path / "a.klgui", walks, [finished(walks)])
    monkeypatch.setattr("klgui.data.reading.contents.natural_step", lambda tracks: 2.0)
    monkeypatch.setattr(load, "survey_tables", lambda *_: pytest.fail("it guessed again"))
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
def test_runs_of_format_1_keep_their_scores_and_say_if_today_answers_otherwise(name, tmp_path):
    first = reopened(FOLDER / f"{name}.klgui")
    again = reopened(saved(tmp_path / "a.klgui", first.dataset, first.runs, include=True))
    assert (again.changes, again.dataset.counts()) == ({}, first.dataset.counts())
    for old, run in zip(first.runs, again.runs, strict=True):
        made, then = repeated(run), run.result.decisions
        assert run.result.confusion.counts.tolist() == old.result.confusion.counts.tolist()
        assert run.result.diagnostics == old.result.diagnostics
        # The rest are fitted as they were. JS and earth mover's are no longer smoothed.
        if run.result.description.method not in ("auto", "js", "emd") and run.dataset.groups is None:
            assert made.predicted.tolist() == then.predicted.tolist()
            np.testing.assert_allclose(made.confidence, then.confidence, atol=2e-3)
        refit = Refit.of(run.result, 0, run.dataset, Progress())
        for decision in np.flatnonzero(then.split == 0):
            departs = trace_prediction(refit.case(decision), Progress()).departs
            assert departs == (made.predicted[decision] != then.predicted[decision])


def test_a_learned_tree_of_format_1_gains_its_warning():
    runs = reopened(FOLDER / "window.klgui").runs
    warned = ["learned_tree" in [found.code for found in run.result.diagnostics] for run in runs]
    assert any(warned) and warned == [run.result.description.hierarchical for run in runs]
