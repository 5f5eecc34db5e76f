"""Landmarks: their choice, the fits against independent ones, and all that rests on a fitted model."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from klgui.__main__ import main
from klgui.classifiers import fusion, nystrom
from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.landmarks import FOR_SVM, Switch
from klgui.classifiers.nystrom import LandmarkKernel
from klgui.core import memory
from klgui.core.errors import KlguiError
from klgui.core.parallel import set_jobs
from klgui.core.progress import Progress
from klgui.evaluation import planning
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.run import Trial
from klgui.evaluation.splits import Split
from klgui.exploration.explanations.case import Refit
from klgui.exploration.explanations.painting import viewers
from klgui.exploration.explanations.why import explain
from klgui.features.batch import Batch
from klgui.models.prediction import predict_samples
from klgui.models.training import train
from klgui.review.findings import review
from klgui.review.likeness import Likeness
from klgui.storage.model_file import load_model, save_model
from klgui.storage.project.saving import save_project
from klgui.storage.report.prose import methods_paragraph, references_in
from tests.storage import examples
from tests.storage.test_projects import reopened
from tests.synthetic import CENTRES, blobs, described, evaluated, stripes, table, timed

FEW = {"kernel": "landmarks", "landmarks": 30}


def points(count=90, classes=2, landmarks=15, flat=False):
    random = np.random.default_rng(count)
    targets = np.arange(count) % classes
    places = random.normal(size=(count, 3)) + targets[:, None]
    chosen = np.sort(random.choice(count, landmarks, replace=False))
    divergences = cdist(places, places[chosen], "sqeuclidean" if flat else "euclidean").astype(np.float32)
    problem = NodeProblem(np.arange(count), targets, random.uniform(0.5, 2, count))
    return LandmarkKernel(divergences, chosen, 0.7, flat), problem


def test_a_rare_class_gives_all_its_samples_and_splits_agree_on_the_rest():
    targets = np.repeat([0, 1, 2, 3], [9000, 1000, 8, 1])
    everything, settings = np.arange(len(targets)), {"kernel": "auto", "landmarks": 500}
    chosen = FOR_SVM.landmarks(everything, targets, settings)
    counts = np.bincount(targets[chosen])
    assert (
        counts.sum() == 500
        and counts[2:].tolist() == [8, 1]
        and counts[0] / counts[1] == pytest.approx(3, 0.02)
    )
    assert np.diff(chosen[targets[chosen] == 0]).max() < 3 * 9000 / counts[0]
    fold = np.flatnonzero(np.random.default_rng(0).random(len(targets)) < 0.8)
    assert (
        np.isin(np.intersect1d(chosen, fold), fold[FOR_SVM.landmarks(fold, targets[fold], settings)]).mean()
        > 0.98
    )


@pytest.mark.parametrize(("method", "most"), [("auto", 4000), ("emd-svm", 6500), ("kl-svm", 2000)])
def test_the_switch_goes_by_the_training_size_and_the_setting(method, most):
    dataset = blobs(2)

    def landmarks(size, **settings):
        split = Split(np.arange(size), np.arange(1))
        return planning.cost(described(dataset, method, **settings), dataset, [split], Progress()).landmarks

    assert (landmarks(most), landmarks(most + 1), landmarks(50_000, kernel="exact")) == (None, 2000, None)
    assert (landmarks(100, **FEW), landmarks(30, **FEW)) == (30, None)


def test_with_every_sample_a_landmark_it_is_the_least_squares_svm(monkeypatch):
    monkeypatch.setattr(nystrom, "_BLOCK", 7)
    kernel, problem = points(40, 3, 40)
    wanted, values = np.eye(3)[problem.targets], np.exp(-0.7 * kernel.divergences.astype(float))
    bordered = np.block([[values + np.diag(0.3 / problem.weights), np.ones((40, 1))], [np.ones(40), 0]])
    expected = np.linalg.solve(bordered, np.vstack([wanted, np.zeros(3)]))
    np.testing.assert_allclose(
        nystrom.least_squares(kernel, problem, wanted, 0.3, Progress()), expected, atol=2e-3
    )


@pytest.mark.parametrize("flat", [False, True])
def test_the_squared_hinge_reaches_what_a_general_optimiser_does(flat):
    kernel, problem = points(flat=flat)
    signs, values = 2.0 * problem.targets - 1, -0.7 * kernel.divergences.astype(float)
    values = values if flat else np.exp(values)

    def loss(point):
        pulls = point[:-1] - point[:-1].mean()
        short = np.maximum(1 - signs * (values @ pulls + point[-1]), 0)
        return problem.weights @ short**2 + 0.2 * pulls @ values[kernel.landmarks] @ pulls

    found = nystrom.squared_hinge(kernel, problem, signs[:, None], 0.2, Progress())[:, 0]
    assert loss(found) == pytest.approx(minimize(loss, np.zeros(16)).fun, rel=2e-3)


@pytest.mark.parametrize("sizes", [None, [3] * 10 + [5] * 4 + [40]])
def test_held_out_outputs_are_those_of_a_fit_without_the_sample_or_its_group(sizes):
    kernel, problem = points(classes=3)
    groups = None if sizes is None else np.repeat(np.arange(len(sizes)), sizes)
    wanted, taught = np.eye(3)[problem.targets], np.flatnonzero(np.arange(90) % 4)
    outputs = nystrom.held_out_fit(kernel, wanted, 0.3 / problem.weights, groups, taught, Progress())[1]
    units = np.arange(90) if groups is None else groups
    for sample in (0, 1, 33, 88, 89):
        rows = taught[units[taught] != units[sample]]
        rest = NodeProblem(rows, problem.targets[rows], problem.weights[rows])
        solution = nystrom.least_squares(kernel, rest, wanted[rows], 0.3, Progress())
        expected = kernel.outputs(np.array([sample]), solution, Progress())[0]
        np.testing.assert_allclose(outputs[sample], expected, atol=1e-4)


@pytest.fixture(scope="module")
def overlapping():
    return blobs(60, {name: (0.12 * x, 0.2 * y) for name, (x, y) in CENTRES.items()})


@pytest.mark.parametrize(
    ("method", "hierarchical"), [("auto", True), ("emd-svm", False), ("gauss-svm", True)]
)
def test_a_run_on_landmarks_says_so_and_decides_much_as_the_exact_one(overlapping, method, hierarchical):
    exact, rough = (evaluated(overlapping, method, hierarchical=hierarchical, **own) for own in ({}, FEW))
    assert (
        0.6 < exact.accuracy < 0.95 and np.mean(exact.decisions.predicted == rough.decisions.predicted) > 0.88
    )
    assert np.mean(np.abs(exact.decisions.confidence - rough.decisions.confidence)) < 0.1
    assert [found.code for found in exact.diagnostics] == []
    (said,) = rough.diagnostics
    assert said.code == "landmarks" and "30 landmarks" in said.text and rough.chosen()[0]["landmarks"] == 30


@pytest.mark.parametrize("method", ["auto", "chi2-svm", "linear-svm"])
def test_neither_cores_nor_caches_nor_test_samples_change_a_model(tmp_path, monkeypatch, method):
    monkeypatch.setattr(nystrom, "_BLOCK", 4)
    dataset = stripes(tmp_path, 8, 16)
    trial = Trial.of(described(dataset, method, kernel="landmarks", landmarks=7), dataset, Progress())
    scores = trial.predict(model := trial.fit(0, Progress()), 0, Progress()).scores
    memory.forget()
    set_jobs(1)
    try:
        blind = [None] * len(dataset.samples)
        for index in trial.splits[0].train:
            blind[index] = trial.batch.contents[index]
        alone = replace(trial, batch=Batch(blind, trial.batch.indices, trial.batch.scope)).fit(0, Progress())
    finally:
        set_jobs(None)
    assert len(model.transformer.landmarks) == 7
    np.testing.assert_allclose(trial.predict(alone, 0, Progress()).scores, scores, atol=1e-3)


def test_past_the_switch_the_text_the_json_and_the_methods_paragraph_say_so(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples.write_tracks(tmp_path / "walks.csv")
    words, settings = ["run", "walks.csv", "--method", "auto", "--split", "kfold:2"], {"landmarks": 8}
    for most, said in ((4000, False), (6, True)):
        monkeypatch.setattr(fusion, "FOR_FUSION", Switch(most))
        assert main([*words, "--set", "landmarks=8", "--json"]) == 0
        printed = capsys.readouterr()
        (run,) = json.loads(printed.out)["runs"]
        assert ("landmarks" in [found["code"] for found in run["diagnostics"]]) == said
        assert ("8 landmarks" in printed.err) == said
        paragraph = methods_paragraph(
            examples.finished(examples.opened("walks.csv"), "auto", settings=settings)
        )
        assert ("8 landmarks" in paragraph) == ("Nyström" in "".join(references_in(paragraph))) == said


def test_a_rare_class_is_found_among_many():
    random = np.random.default_rng(0)
    labels = ["a"] * 200 + ["b"] * 200 + ["rare"] * 8
    centres = {"a": (0, 0), "b": (0.5, 0), "rare": (0.25, 0.8)}
    dataset = table([random.normal(centres[label], 1, (40, 2)) for label in labels], labels)
    assert evaluated(dataset, "emd-svm", **FEW).confusion.recall.min() > 0.7


def test_explanations_name_landmarks_by_their_own_samples():
    random = np.random.default_rng(0)
    ramp = np.linspace(-1, 1, 24)[:, None]
    dataset = timed([sign * ramp + random.normal(0, 0.3, (24, 2)) for sign in (1, -1) * 20], "ab" * 20)
    for method in ("auto", "emd-svm"):
        result = evaluated(dataset, method, kernel="landmarks", landmarks=8)
        refit = Refit.of(result, 0, dataset, Progress())
        *_, found = explain(refit.case(0), Progress())
        landmarks = result.splits[0].train[refit.model.transformer.landmarks]
        assert not found.trace.departs and len(found.shares.values) and "8 landmarks" in found.nearest.note
        assert sorted(found.nearest.samples) == sorted(landmarks)
        nearest = refit.case(0).evidence([dataset.samples[found.nearest.samples[0]].content], Progress())
        assert landmarks[nearest.reshape(-1, 8).sum(0).argmin()] == found.nearest.samples[0]
        assert (found.timing is not None) == (method == "auto")


def test_a_run_on_images_is_explained_after_its_project_is_reopened(tmp_path):
    dataset = stripes(tmp_path / "images", 8, 16)
    result = evaluated(dataset, "kl-svm", hierarchical=True, kernel="landmarks", landmarks=7)
    save_project(
        tmp_path / "study.klgui", dataset, [FinishedRun(result, dataset, None)], {}, True, Progress()
    )
    (run,) = reopened(tmp_path / "study.klgui").runs
    case = Refit.of(run.result, 0, run.dataset, Progress()).case(0)
    *_, found = explain(case, Progress())
    assert "landmarks" in [said.code for said in run.result.diagnostics]
    assert not found.trace.departs and found.pulls and "7 landmarks" in found.nearest.note
    assert all("7 of the 12 training images" in other.note for other in viewers(case, Progress())[1:])


@pytest.mark.parametrize("method", ["auto", "emd-svm"])
def test_a_saved_model_predicts_the_same_and_notices_the_unknown(tmp_path, method):
    dataset = blobs(30)
    trained = train(
        described(dataset, method, hierarchical=True, kernel="landmarks", landmarks=60), dataset, Progress()
    )
    save_model(trained, tmp_path / "model.klmodel", Progress())
    loaded, new = load_model(tmp_path / "model.klmodel"), blobs(6, {**CENTRES, "odd": (1.5, 6)}, seed=1)
    before, after = (predict_samples(bundle, new, Progress()) for bundle in (trained, loaded))
    assert "60 landmarks" in loaded.sentence and np.array_equal(before.scores, after.scores)
    assert [after.classes[label] for label in after.labels[:30]] == [s.label for s in new.samples[:30]]
    assert after.unknown[30:].all() and after.unknown[:30].mean() < 0.2


def test_a_review_on_landmarks_finds_the_wrong_labels_and_guesses_the_missing_ones():
    source = blobs(30, {**CENTRES, "odd": (1.5, 7)})
    truth = [sample.label for sample in source.samples][:155]
    labels = [None if place % 10 == 9 or label == "odd" else label for place, label in enumerate(truth)]
    labels[3], labels[70] = "b/v", "a/y"
    dataset = table([sample.content.values for sample in source.samples[:155]], labels)
    found = review(
        dataset, Likeness.of(dataset, {"kernel": "landmarks", "landmarks": 60}, 0, Progress()), Progress()
    )
    assert sorted(found.suspects) == [3, 70] and "landmarks" in [said.code for said in found.diagnostics]
    assert [dataset.classes[guess] for guess in found.guesses[9:150:10]] == truth[9:150:10]
    assert found.unknown[150:].all() and found.curve[-1][1] > 0.95


def test_a_review_that_cannot_fit_is_refused_before_it_reads_the_samples(monkeypatch):
    dataset = table(list(np.random.default_rng(0).normal(size=(60, 9, 2))), ["a"] + [None] * 59)
    monkeypatch.setattr(planning, "_ALWAYS_TRIED", 60)
    monkeypatch.setattr(memory, "NEVER_REFUSED", 0)
    monkeypatch.setattr(memory, "available", lambda: 60 * 500)
    with pytest.raises(KlguiError, match="Comparing 60 samples needs about"):
        Likeness.of(dataset, {}, 0, Progress())
