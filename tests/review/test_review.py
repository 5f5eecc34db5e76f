import numpy as np
import pytest

from klgui.classifiers.leave_one_out import fit_held_out
from klgui.core.progress import Progress
from klgui.data.relabelling import relabelled, with_kept
from klgui.densities.encoder import Encoder
from klgui.review import likeness as likeness_module
from klgui.review.findings import _greedy, review
from klgui.review.likeness import Likeness
from tests.synthetic import blobs, table

CENTRES = {"a": (0, 0), "b": (2, 0), "c": (0, 2)}


@pytest.fixture(scope="module")
def study():
    data = blobs(20, CENTRES)
    return data, Likeness.of(data, {}, 0, Progress())


def reviewed(study, classes, **how):
    data, likeness = study
    return review(data.with_labelling(relabelled(data, classes, **how)), likeness, Progress())


@pytest.mark.parametrize("groups", [None, np.arange(18) // 4])
def test_held_out_outputs_are_those_of_fitting_again(groups):
    from sklearn.kernel_ridge import KernelRidge

    random = np.random.default_rng(0)
    points, wanted, weights = (
        random.normal(size=(18, 3)),
        random.normal(size=(18, 2)),
        random.random(18) + 0.5,
    )
    kernel, taught = np.exp(-((points[:, None] - points) ** 2).sum(2) / 4), np.arange(0, 18, 2)
    outputs = fit_held_out(kernel, wanted, 0.1 / weights, groups, taught)[1]
    units = np.arange(18) if groups is None else groups
    for row in range(18):
        seen = taught[units[taught] != units[row]]
        peer = KernelRidge(0.1, kernel="precomputed").fit(
            kernel[np.ix_(seen, seen)], wanted[seen], weights[seen]
        )
        assert outputs[row] == pytest.approx(peer.predict(kernel[[row]][:, seen])[0])


def test_each_choice_lowers_the_weighted_variance_most():
    random = np.random.default_rng(1)
    points, doubt = random.normal(size=(25, 2)), random.random(25)
    covariance, expected = np.exp(-((points[:, None] - points) ** 2).sum(2)), []

    def left(rows):
        noisy = covariance[np.ix_(rows, rows)] + 0.1 * np.eye(len(rows))
        return (
            doubt @ (covariance - covariance[:, rows] @ np.linalg.solve(noisy, covariance[rows])).diagonal()
        )

    for _ in range(6):
        expected.append(min(set(range(25)) - set(expected), key=lambda row: left([*expected, row])))
    assert _greedy(covariance, doubt, 0.1)[:6] == expected


def test_planted_labels_are_the_suspects_until_kept(study):
    assert not len(reviewed(study, {}).suspects)
    found = reviewed(study, {3: "b", 25: "c"})
    assert sorted(found.suspects) == [3, 25] and found.guesses[[3, 25]].tolist() == [0, 1]
    assert set(found.nearest(3, 0)) < set(range(20)) - {3} and set(found.nearest(3, 1)) < set(range(20, 40))
    assert [one.code for one in found.diagnostics] == ["chosen_labels"]
    kept = found.dataset.with_labelling(with_kept(found.dataset, [3]))
    assert review(kept, study[1], Progress()).suspects.tolist() == [25]


def test_a_wrong_group_cannot_vouch_for_itself():
    random = np.random.default_rng(0)
    bags, labels, groups = [], [], []
    for group in range(16):
        rows = random.normal((2 * (group % 2), 0), 1, (40, 2))
        bags += [rows + random.normal(0, 0.01, rows.shape) for _ in range(4)]
        labels += ["ab"[group % 2 if group else 1]] * 4
        groups += [f"g{group}"] * 4
    data = table(bags, labels, groups)
    likeness = Likeness.of(data, {}, 0, Progress())
    assert sorted(review(data, likeness, Progress()).suspects[:4]) == [0, 1, 2, 3]
    ungrouped = data.with_labelling(data.labelling.with_group(""))  # its samples are near-copies
    assert sorted(review(ungrouped, likeness, Progress()).suspects[:4]) == [0, 1, 2, 3]


@pytest.mark.parametrize(("count", "spread"), [(20, 0), (20, 1), (60, 1), (150, 1)])
def test_identical_samples_and_noise_give_no_suspect(count, spread):
    bags = np.arange(20.0).reshape(10, 2) + np.random.default_rng(0).normal(0, spread, (count, 10, 2))
    data = table(bags, ["ab"[n % 2] for n in range(count)])
    assert not len(review(data, Likeness.of(data, {}, 0, Progress()), Progress()).suspects)


def test_without_labels_the_first_batch_is_varied_and_the_order_keeps_likes_together(study):
    found = reviewed(study, dict.fromkeys(range(60), ""))
    assert sorted(found.suggestions) == list(range(60)) and set(found.suggestions[:3] // 20) == {0, 1, 2}
    assert found.record()["suggestions"][0]["label"] is None and not len(found.sure())
    assert np.count_nonzero(np.diff(study[1].side_by_side(Progress()) // 20)) == 2


@pytest.mark.parametrize("given", [[0], [0, 20], [0, 1, 20], [0, 1, 20, 21, 40]])
def test_very_few_labels_give_no_sure_guess(study, given):
    found = reviewed(study, {index: "" for index in range(60) if index not in given})
    assert len(found.suggestions) == 60 - len(given) and not len(found.sure()) and not len(found.suspects)


def test_sure_guesses_are_right_and_spare_a_class_without_labels(study):
    found = reviewed(study, {index: "" for index in range(60) if index >= 40 or index % 4 == 0})
    assert found.unknown[40:].all() and found.suggestions[0] >= 40
    sure = found.sure()
    assert len(sure) >= 7 and (found.guesses[sure] == sure // 20).all()
    assert found.curve[-1] == (30, 1.0) and not found.more_labels_help


def test_model_made_labels_teach_nothing(study):
    found = reviewed(study, dict.fromkeys(range(15), "b"), by_model=True)
    assert not len(found.suspects) and found.curve[-1] == (45, 1.0)


def test_an_update_computes_no_density_also_where_no_matrix_is_kept(study, monkeypatch):
    monkeypatch.setattr(likeness_module, "MAX_KEPT_BYTES", 0)
    data, lean = study[0], Likeness.of(study[0], {}, 0, Progress())
    monkeypatch.setattr(Encoder, "densities", None)
    edits = {3: "b", **dict.fromkeys(range(10, 30), "")}
    first, second = reviewed(study, edits), reviewed((data, lean), edits)
    assert lean.kept is None and lean.covers(first.dataset)
    assert first.confidence == pytest.approx(second.confidence, abs=1e-3)
    assert first.suspects.tolist() == second.suspects.tolist() == [3]
