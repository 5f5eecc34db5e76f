import dataclasses
import shutil

import numpy as np
import pytest
from msgspec import structs
from scipy.stats import entropy
from sklearn import metrics

from klgui.core import cache, memory, parallel
from klgui.core.errors import Cancelled, KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource, Observations
from klgui.densities.encoder import _flattened
from klgui.densities.mixture import Mixtures
from klgui.evaluation import custom
from klgui.evaluation.coverage import calibration_error, coverage_curve
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.methods import methods_for
from klgui.evaluation.planning import estimate_seconds
from klgui.evaluation.run import Trial, run
from klgui.features.loading import open_data
from klgui.features.occlusion import Occluded
from tests.synthetic import blobs, described, evaluated, stripes, table

ON_ROWS = [method.name for method in methods_for("table")]


@pytest.mark.parametrize("method", ON_ROWS)
@pytest.mark.parametrize("hierarchical", [False, True])
def test_every_method_separates_clear_classes(method, hierarchical):
    assert evaluated(blobs(), method, hierarchical=hierarchical).accuracy >= 0.9


@pytest.mark.parametrize("method", [method.name for method in methods_for("images")])
def test_every_method_on_images(method, tmp_path):
    assert evaluated(stripes(tmp_path), method, "views:3", hierarchical=True).accuracy == 1


def test_every_offered_combination_runs():
    dataset = blobs(4, {"a": (0, 0), "b": (3, 3)})
    for density in custom.densities_for(dataset, "observables"):
        for classifier in custom.classifiers_on(density):
            for measure in custom.measures_on(density)[: None if classifier.uses_measure else 1]:
                chosen = {"density": density.name, "classifier": classifier.name, "measure": measure.name}
                assert evaluated(dataset, "custom", **chosen).accuracy == 1, chosen
    with pytest.raises(KlguiError, match="measure=emd does not suit"):
        evaluated(dataset, "custom", density="joint-histogram", measure="emd")


@pytest.mark.parametrize("method", ON_ROWS)
def test_constant_missing_and_single_rows_give_finite_scores(method):
    bags = [[[1, np.nan, k % 2]] * (1 + k % 3) for k in range(8)]
    for dataset in (table(bags, ["a", "b"] * 4), table([[[5.0]]] * 4, ["a", "b"] * 2)):
        assert np.isfinite(evaluated(dataset, method).decisions.confidence).all()


@pytest.mark.parametrize("method", ["kl", "emd-svm", "kl-svm", "auto"])
def test_shuffled_labels_score_at_chance(method):
    dataset = blobs(30)
    labels = np.random.default_rng(0).permutation([sample.label for sample in dataset.samples]).tolist()
    shuffled = table([sample.content.values for sample in dataset.samples], labels)
    assert evaluated(shuffled, method, "kfold:2").balanced_accuracy == pytest.approx(0.2, abs=0.1)


def same_model(first, second):
    return all(np.array_equal(a, b) for a, b in zip(_flattened(first), _flattened(second), strict=True))


@pytest.mark.parametrize("method", ON_ROWS)
def test_test_samples_change_nothing_that_was_fitted(method):
    dataset = blobs()

    def fitted(changed):
        samples = tuple(
            structs.replace(sample, content=Observations(sample.content.values * 9 + 5))
            if place in changed
            else sample
            for place, sample in enumerate(dataset.samples)
        )
        trial = Trial.of(
            described(dataset, method), dataclasses.replace(dataset, samples=samples), Progress()
        )
        return trial.fit(0, Progress()), trial.splits[0]

    model, split = fitted([])
    assert same_model(model, fitted(split.test)[0])
    assert not same_model(model, fitted(split.train[:3])[0])


@pytest.mark.parametrize("method", ["kl-svm", "auto"])
def test_test_images_change_nothing_that_was_fitted(method, tmp_path):
    dataset = stripes(tmp_path)
    trial = Trial.of(described(dataset, method, "views:3"), dataset, Progress())
    samples = tuple(
        structs.replace(sample, content=Occluded(sample.content, 0.5, 0))
        if place in trial.splits[0].test
        else sample
        for place, sample in enumerate(dataset.samples)
    )
    other = Trial.of(trial.description, dataclasses.replace(dataset, samples=samples), Progress())
    assert same_model(trial.fit(0, Progress()), other.fit(0, Progress()))


@pytest.mark.parametrize("direction", ["sample-class", "class-sample"])
def test_nearest_class_agrees_with_a_direct_computation(direction):
    dataset = blobs(8, {"a": (0, 0), "b": (0.2, 0), "c": (0, 0.2)})
    trial = Trial.of(described(dataset, "kl", bins=10, direction=direction), dataset, Progress())
    bags, split = [sample.content.values for sample in dataset.samples], trial.splits[0]
    ends = np.quantile(np.vstack([bags[i] for i in split.train]), [0.005, 0.995], axis=0).T

    def counts(indices):
        rows = np.vstack([bags[i] for i in indices]).T
        return np.array([np.histogram(v.clip(*end), 10, end)[0] for v, end in zip(rows, ends, strict=True)])

    def divergence(own, pooled):
        pair = (own, pooled + 0.5) if direction == "sample-class" else (pooled + 0.5, own + 0.5)
        return entropy(*pair, axis=1).sum()

    pooled = [counts(split.train[dataset.targets[split.train] == k]) for k in range(3)]
    expected = [np.argmin([divergence(counts([i]), q) for q in pooled]) for i in split.test]
    assert trial.run(Progress()).decisions.predicted.tolist() == expected


def test_a_variance_floor_does_not_hand_the_likelihood_to_the_tightest_class():
    random = np.random.default_rng(0)
    dataset = table([random.normal(0, sd, (250, 1)) for sd in (1, 1.5) * 6], ["tight", "wide"] * 6)
    assert evaluated(dataset, "gmm-ml", variance_floor=2, components=1).accuracy == 1


def test_stages_details_and_end_to_end_fit_together():
    centres = {"a/x": (0, 0), "a/y": (0, 0.2), "b/u/1": (0.2, 0), "b/u/2": (0.2, 0.2), "b/v": (0.4, 0)}
    result = evaluated(blobs(10, centres), "js", "kfold:2", hierarchical=True)
    assert [(fork.node, fork.choices) for fork in result.branchings] == [
        ("", ("a", "b")),
        ("a", ("a/x", "a/y")),
        ("b", ("b/u", "b/v")),
        ("b/u", ("b/u/1", "b/u/2")),
    ]
    whole = result.confusion.counts
    by_side = np.column_stack([whole[:, :2].sum(1), whole[:, 2:].sum(1)])
    np.testing.assert_array_equal(result.stage_in_detail(0).counts, by_side)
    np.testing.assert_array_equal(result.stage(0).counts, [by_side[:2].sum(0), by_side[2:].sum(0)])
    assert result.stage(2).counts.sum(1).tolist() == [20, 10]
    truth, predicted = result.decisions.truth, result.decisions.predicted
    assert 0.2 < result.accuracy < 0.9
    assert result.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    np.testing.assert_allclose(
        result.confusion.precision, metrics.precision_score(truth, predicted, average=None)
    )


def test_scoring_by_event_counts_every_step():
    dataset = blobs()
    result = evaluated(dataset, "bayes", "kfold:2", hierarchical=True, scoring="event", alpha=0)
    assert result.confusion.counts.sum() == sum(len(sample.content.values) for sample in dataset.samples)
    assert 0.4 < result.accuracy < 0.9


def test_cores_and_caches_change_nothing_and_the_disk_spares_the_fits(tmp_path, monkeypatch):
    dataset = stripes(tmp_path)
    first = evaluated(dataset, "kl-svm", "kfold:3")
    memory.forget()
    with monkeypatch.context() as patch:
        patch.setattr(cache, "_enabled", False)
        patch.setattr(parallel, "_jobs", 1)
        patch.setattr("klgui.measures.comparison.MAX_CACHED_MATRIX_BYTES", 0)
        plain = evaluated(dataset, "kl-svm", "kfold:3")
    np.testing.assert_allclose(plain.decisions.confidence, first.decisions.confidence, atol=1e-3)
    memory.forget()
    monkeypatch.setattr(Mixtures, "encode_all", None)
    assert evaluated(dataset, "kl-svm", "views:2", C=10).accuracy == 1
    with pytest.raises(TypeError):
        evaluated(dataset, "kl-svm", "views:2", components=3)


def test_occlusion_hides_its_share_of_test_images_only(tmp_path):
    dataset = stripes(tmp_path)
    trial = Trial.of(described(dataset, "rbf-svm", occlusion=0.25), dataset, Progress())
    assert np.mean(trial.test_batch.contents[0].pixels(None, False) == 0) == 0.25
    assert trial.batch.contents[0].pixels(None, False).min() > 0


def test_separate_test_data_and_the_warning_on_identical_files(tmp_path):
    dataset, _ = stripes(tmp_path / "one"), stripes(tmp_path / "two", 2, seed=1)
    result = evaluated(dataset, "js", test=DataSource(str(tmp_path / "two")))
    assert (result.confusion.counts.tolist(), result.warnings) == ((2 * np.eye(3)).tolist(), ())
    assert "18 test samples have a copy" in evaluated(dataset, "js", test=dataset.source).warnings[0]
    (tmp_path / "two/tilted").rename(tmp_path / "two/other")
    with pytest.raises(KlguiError, match="cannot teach: other"):
        evaluated(dataset, "js", test=DataSource(str(tmp_path / "two")))


def test_progress_rises_and_a_cancel_stops_the_run():
    dataset, seen = blobs(), []
    run(described(dataset, "auto", "kfold:2"), dataset, Progress(lambda fraction, _: seen.append(fraction)))
    assert seen[0] < 0.1 < 0.9 < seen[-1] <= 1
    progress = Progress(lambda fraction, _: fraction > 0.3 and progress.cancel())
    with pytest.raises(Cancelled):
        run(described(dataset, "kl-svm", "kfold:2"), dataset, progress)


def test_a_job_too_large_for_memory_is_refused_before_it_starts(monkeypatch):
    dataset = table([[[0.0]]] * 8000, ["a", "b"] * 4000)
    monkeypatch.setattr(memory, "available", lambda: 2**27)
    with pytest.raises(KlguiError, match=r"needs about .* GB.*Train on fewer"):
        evaluated(dataset, "emd-svm")
    assert estimate_seconds(described(dataset, "emd"), dataset, Progress()) > 0


def test_auto_finds_the_telling_dimension_and_is_calibrated():
    result = evaluated(blobs(100, {"a": (0, 0), "b": (0, 0.25)}), "auto", "kfold:3")
    shares, curve = result.view_shares(), coverage_curve(result)
    assert shares["d1"] > shares["d0"] and sum(shares.values()) == pytest.approx(1)
    assert calibration_error(result) < 0.1
    assert curve.at(0) == (1, pytest.approx(result.accuracy))
    assert curve.at(0.8)[1] > result.accuracy


def test_auto_weighs_each_stage_by_itself():
    """d0 decides at the root and d1 below it, by a second peak that leaves mean and spread as they are."""
    random, peaks = (
        np.random.default_rng(0),
        {"a/x": (0, 0), "a/y": (0, 0.65), "b/x": (0.65, 0), "b/y": (0.65, 0.65)},
    )
    labels = [label for label in peaks for _ in range(200)]
    offsets = np.array([peaks[label] for label in labels])[:, None]
    bags = random.normal(offsets * random.choice([-1, 1], (800, 300, 2)), np.sqrt(1 - offsets**2))
    dataset = table(bags, labels)
    root, *below = (stage["views"] for stage in evaluated(dataset, "auto", hierarchical=True).tuned[0])
    assert root["d0"] > 1.5 * root["d1"]
    assert all(stage["d1"] > 1.5 * stage["d0"] for stage in below)


@pytest.mark.parametrize("method", ["auto", "emd-svm"])
def test_tuning_on_whole_groups_is_not_sure_of_labels_that_only_name_subjects(method):
    random = np.random.default_rng(0)
    subjects = np.arange(30).repeat(6)
    bags = random.normal(random.normal(0, 1, (30, 1, 4))[subjects], 0.5, (180, 30, 4))
    dataset = table(bags, ["ab"[n % 2] for n in subjects], [f"p{n}" for n in subjects])
    trial = Trial.of(described(dataset, method, "grouped:3"), dataset, Progress())
    ungrouped = dataclasses.replace(
        trial, dataset=dataset.with_labelling(dataset.labelling.with_group("")), units=None
    )
    sure, honest = (
        t.predict(t.fit(0, Progress()), 0, Progress()).scores.max(1).mean() for t in (ungrouped, trial)
    )
    assert honest < 0.65 < 0.75 < sure


def test_auto_leaves_out_windows_on_tiny_images(tmp_path):
    result = evaluated(stripes(tmp_path, side=8), "auto")
    assert (set(result.view_shares()), result.accuracy) == (
        {"Mix of colours", "Measurements", "The whole picture"},
        1,
    )


def test_on_all_the_digits_a_bag_of_pixels_fails_and_the_whole_image_does_not():
    """What the digits tour says. Its own test thins the data for speed, and so has wider bounds."""
    dataset = open_data(DataSource("demo:digits"), Progress())
    assert 0.1 < evaluated(dataset, "js").balanced_accuracy < 0.3
    assert evaluated(dataset, "rbf-svm").balanced_accuracy > 0.95


def test_the_pairs_preset_brings_the_papers_bins_and_ranges():
    dataset = open_data(DataSource("demo:pairs", settings={"preset": "yucel2019"}), Progress())
    descriptions = [run.description for run in Experiment.of_preset("yucel2019").runs(dataset)]
    assert len(descriptions) == 8 and descriptions[0].split == "holdout:0.3x50"
    model = Trial.of(descriptions[0], dataset, Progress()).fit(0, Progress())
    found = [(len(edges) - 1, edges[0], edges[-1]) for edges in model.transformer.encoder.edges]
    assert found == [(80, 0, 2), (90, 0.5, 2), (60, 0, 0.5), (150, 0, 1.125)]
    assert model.stages[0].head.comparison.direction == "class-sample"
    assert any("outside" in cause and rows for cause, rows in dataset.removed.items())


@pytest.mark.parametrize(
    ("name", "split", "floors"),
    [
        ("pairs.csv", "holdout:0.3x20", {"kl": 0.67, "js": 0.67, "emd": 0.62, "emd-svm": 0.70, "auto": 0.73}),
        ("vru", "holdout:0.1x1", {"auto": 0.95}),
    ],
)
def test_real_tracks_reach_their_floors(real_data, name, split, floors):
    dataset = open_data(DataSource(str(real_data / name)), Progress())
    for method, floor in floors.items():
        assert evaluated(dataset, method, split).balanced_accuracy >= floor, method


@pytest.mark.parametrize(
    ("name", "step", "split", "floors"),
    [
        ("coil-100", 15, "views:2", {"auto": 0.92, "kl-svm": 0.89, "chi2-svm": 0.90}),
        ("kth-tips", 4, "holdout:0.5x1", {"auto": 0.83, "kl-svm": 0.61}),
    ],
)
def test_real_images_reach_their_floors(real_data, name, step, split, floors, tmp_path):
    """On every few images, for speed. A floor lies about three points below what was measured."""
    paths = sorted(path for path in (real_data / name).rglob("*") if path.suffix in (".webp", ".png"))
    for path in paths[::step]:
        copy = tmp_path / path.relative_to(real_data / name)
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(path, copy)
    dataset = open_data(DataSource(str(tmp_path), settings={"size": 64}), Progress())
    for method, floor in floors.items():
        assert evaluated(dataset, method, split).balanced_accuracy >= floor, method
