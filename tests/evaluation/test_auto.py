"""What `auto` promises beyond the single methods: order, rare classes and honest confidence."""

import numpy as np
import pytest
from msgspec import structs
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from klgui.classifiers.calibration import Calibration, softmax
from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.least_squares import in_pairs
from klgui.classifiers.leave_one_out import balancing
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource, Motion
from klgui.evaluation.run import Trial
from klgui.evaluation.splits import Split
from klgui.exploration.explanations.case import Refit
from klgui.exploration.explanations.why import explain
from klgui.features.batch import Batch
from klgui.features.loading import open_data
from klgui.models.training import train
from klgui.storage.model_file import load_model, save_model
from tests.synthetic import blobs, described, evaluated, made, table, timed

OF_ORDER = ("Changes over time", "Phases, from start to end", "Recurring patterns")


def bumps(centre, count=20, seed=0):
    """Two classes with the same values, which rise then fall, or fall then rise, around one moment."""
    steps = (np.arange(80) - centre) / 3
    wave = 6 * steps * np.exp(-(steps**2))
    noise = np.random.default_rng(seed).normal(0, 0.3, (2 * count, 80, 1))
    return timed(noise + np.outer([1, -1] * count, wave)[..., None], "ab" * count)


def predicted(dataset, method, sizes, hierarchical=False, seed=0):
    """The truth and the prediction for all but `sizes` training samples of each class."""
    random = np.random.default_rng(seed)
    chosen = [random.permutation(np.flatnonzero(dataset.targets == c))[:n] for c, n in enumerate(sizes)]
    split = Split(
        np.concatenate(chosen), np.setdiff1d(np.arange(len(dataset.samples)), np.concatenate(chosen))
    )
    trial = Trial.of(described(dataset, method, hierarchical=hierarchical), dataset, Progress(), [split])
    return dataset.targets[split.test], trial.predict(trial.fit(0, Progress()), 0, Progress())


def recalls(truth, prediction):
    return np.bincount(truth, prediction.labels == truth) / np.bincount(truth)


def test_order_decides_where_the_values_are_the_same():
    result = evaluated(bumps(40), "auto")
    assert result.accuracy == 1 and sum(result.view_shares()[title] for title in OF_ORDER) > 0.5
    assert evaluated(bumps(40), "auto", "kfold:4", order=False).accuracy < 0.75


def test_order_gets_no_weight_where_it_says_nothing():
    dataset = blobs(20, {"a": (0, 0), "b": (0, 0.4)})
    result = evaluated(timed([s.content.values for s in dataset.samples], "a" * 20 + "b" * 20), "auto")
    assert [result.view_shares()[title] for title in OF_ORDER] == [0, 0, 0]
    assert result.decisions.predicted.tolist() == evaluated(dataset, "auto").decisions.predicted.tolist()


def test_the_path_tells_east_from_north_unless_it_is_switched_off():
    random, steps = np.random.default_rng(0), np.arange(30.0)
    walks = [np.outer(steps, way) + random.normal(0, 0.1, (30, 2)) for way in ((1, 0), (0, 1)) * 20]
    dataset = made(
        "tracks", [Motion(1.0, steps, walk[:, None], np.zeros(30, int)) for walk in walks], "en" * 20
    )
    seen, blind = (evaluated(dataset, "auto", "kfold:2", path=path) for path in (True, False))
    assert seen.accuracy == 1 and next(iter(seen.view_shares())) == "The path's shape and direction"
    assert blind.accuracy < 0.75 and not any("path" in title for title in blind.view_shares())


@pytest.mark.parametrize(("centre", "words"), [(15, "early in"), (40, "in the middle of"), (65, "late in")])
def test_why_says_when_the_evidence_lies(centre, words):
    dataset = bumps(centre)
    case = Refit.of(evaluated(dataset, "auto"), 0, dataset, Progress()).case(0)
    found = list(explain(case, Progress()))[-1]
    assert f"Most of the evidence lies {words} the series" in found.sentence()
    place = found.timing.pulls.argmax()
    assert found.timing.edges[place] - 1 <= centre / 2 <= found.timing.edges[place + 1] + 1
    assert found.shares.values[0] > found.timing.lead / 2


def test_a_saved_model_reads_order(tmp_path):
    dataset, new = bumps(40), Batch.of_dataset(bumps(40, seed=1))
    trained = train(described(dataset, "auto"), dataset, Progress())
    save_model(trained, tmp_path / "a.klmodel", Progress())
    before, after = (m.model.predict(new, Progress()) for m in (trained, load_model(tmp_path / "a.klmodel")))
    assert after.labels.tolist() == [0, 1] * 20
    np.testing.assert_allclose(after.scores, before.scores)


def test_a_blank_view_loses_its_weight():
    """Standardised bags all have the same Gaussian."""
    random = np.random.default_rng(0)
    bags = np.concatenate([random.normal(size=(20, 100, 1)), random.gamma(8, size=(20, 100, 1))])
    bags = (bags - bags.mean(1, keepdims=True)) / bags.std(1, keepdims=True)
    assert evaluated(table(bags, "a" * 20 + "b" * 20), "auto").view_shares()["d0"] > 0.95


@pytest.mark.parametrize(
    ("centres", "sizes"),
    [
        ({"a": (0, 0), "b": (0, 0.25)}, (300, 10)),
        ({"a": (0, 0), "b": (0, 0.25)}, (700, 24)),
        ({"a/x": (0, 0), "b/x": (0.6, 0), "b/y": (0, 0.3)}, (150, 150, 6)),
    ],
)
def test_a_rare_class_is_kept(centres, sizes):
    dataset = blobs(max(sizes) + 100, centres)
    own, nearest = (
        np.mean([recalls(*predicted(dataset, method, sizes, len(sizes) > 2, seed)) for seed in range(3)], 0)
        for method in ("auto", "emd")
    )
    assert own.mean() > nearest.mean() - 0.03 and own[-1] > 0.55


def test_a_class_with_one_sample_does_not_spoil_the_others():
    dataset = blobs(80, {"a": (0, 0), "b": (0, 0.5), "c": (3, 0)})
    assert recalls(*predicted(dataset, "auto", (40, 40, 1))).min() > 0.85


def test_few_samples_give_few_sure_mistakes():
    dataset = blobs(100, {"a": (0, 0), "b": (0, 0.3), "c": (0.3, 0)})
    draws = [predicted(dataset, "auto", [size] * 3, seed=seed) for size in (5, 10, 20) for seed in range(16)]
    right = np.concatenate([(made.labels == truth)[made.scores.max(1) > 0.9] for truth, made in draws])
    assert len(right) > 100 and right.mean() >= 0.88
    easy = predicted(blobs(20, {"a": (0, 0), "b": (0, 3)}), "auto", (5, 5))[1]
    assert np.median(easy.scores.max(1)) > 0.9


def test_calibration_recovers_the_offset_that_drew_the_targets():
    random, rarity = np.random.default_rng(0), np.array([0.0, 0.0, 2.0])
    outputs = random.normal(size=(8000, 3))
    targets = (softmax(2.5 * outputs + 0.7 * rarity).cumsum(1) < random.random((8000, 1))).sum(1)
    # As a rare class has them: e squared times the weight. Its samples are thinned to match.
    kept = (targets < 2) | (random.random(len(targets)) < np.exp(-2))
    found = Calibration.fit(outputs[kept], targets[kept], np.exp(rarity)[targets[kept]], rarity, np.arange(3))
    assert [found.sharpness, *found.offsets] == pytest.approx([2.5, 0, 0, 1.4], rel=0.1)


def test_an_easy_class_lends_no_certainty_to_a_hard_pair():
    targets = np.arange(30) % 3
    outputs = np.array([[3, 0, 0], [0, 1.7, 1.3], [0, 1.3, 1.7]])[targets]
    outputs += np.random.default_rng(0).normal(0, 0.2, outputs.shape)
    found = Calibration.fit(outputs, targets, np.ones(30), np.zeros(3), np.arange(3))
    easy, hard = softmax(found.logits(np.array([[3, 0, 0], [0, 3, 0.1]]))).max(1)
    assert hard < 0.95 < easy


def test_pairwise_least_squares_agree_with_scikit_learn():
    points, targets = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 5 % 3
    problem, distances = NodeProblem(np.arange(40), targets, balancing(targets)), cdist(points, points)
    margins, rows = in_pairs(distances, problem, 0.3).pair_margins(distances), targets != 1
    kernel = np.exp(-distances[:, rows]) + 1
    peer = KernelRidge(0.3, kernel="precomputed").fit(kernel[rows], 1 - targets[rows], problem.weights[rows])
    np.testing.assert_allclose(margins[:, 0, 2], peer.predict(kernel), atol=1e-9)


def test_among_many_classes_the_nearest_rivals_give_the_answers_of_all():
    random = np.random.default_rng(0)
    targets = random.permutation(np.arange(500) % 140)
    centres = random.normal(0, 2, (140, 3))
    points, new = (
        centres[targets] + random.normal(0, 0.2, (500, 3)),
        centres + random.normal(0, 0.2, (140, 3)),
    )
    machine = in_pairs(cdist(points, points), NodeProblem(np.arange(500), targets, balancing(targets)), 0.3)
    near, every, whole = (
        structs.replace(machine, rivals=rivals).outputs(cdist(new, points))
        for rivals in (machine.rivals, 140, None)
    )
    np.testing.assert_allclose(every, whole, atol=1e-9)
    assert machine.rivals < 140 and (near.argmax(1) == whole.argmax(1)).all()


@pytest.mark.parametrize("method", ["gmm-ml", "gauss-svm", "emd", "auto"])
def test_a_small_spread_far_from_zero_is_no_rounding(method):
    bags = 1e8 + np.random.default_rng(0).normal(np.tile([0, 0.02], 8)[:, None, None], 0.005, (16, 40, 1))
    assert evaluated(timed(bags, "ab" * 8), method, "kfold:2").accuracy == 1


@pytest.mark.parametrize(("name", "floor"), [("GunPoint", 0.963), ("ArrowHead", 0.832), ("Libras", 0.9)])
def test_real_series_reach_their_floors(real_data, name, floor):
    source = DataSource(str(real_data / "series" / name / "train.csv"))
    test = DataSource(str(real_data / "series" / name / "test.csv"))
    assert evaluated(open_data(source, Progress()), "auto", test=test).balanced_accuracy >= floor
