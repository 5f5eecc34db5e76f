from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from klgui.classifiers.bayes import BayesHead, Events
from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.leave_one_out import LeaveOneOut, balancing, inner_folds, one_against_rest, tuning_part
from klgui.classifiers.pairwise import NeighboursHead
from klgui.classifiers.svm import Tuning, fitted_machine, train_machine
from klgui.classifiers.view_weights import left_out_loss, weigh
from klgui.core.progress import Progress


def points(classes, count=40, seed=0):
    targets = np.arange(count) % classes
    where = np.random.default_rng(seed).normal(targets[:, None], 0.8, (count, 2))
    return where, NodeProblem(np.arange(count), targets, balancing(targets))


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("flat", [False, True])
def test_kept_coefficients_decide_as_svc_does(classes, flat):
    (train, problem), (new, _) = points(classes), points(classes, seed=1)
    machine = fitted_machine(cdist(train, train, "sqeuclidean"), problem, Tuning(1, 0.5, 3, 1), flat, "none")
    peer = SVC(kernel="linear" if flat else "rbf", gamma=0.5, C=3, decision_function_shape="ovo")
    peer.fit(train, problem.targets, sample_weight=problem.weights)
    divergences = cdist(new, train, "sqeuclidean")
    margins = machine.pair_margins(divergences)[:, *np.triu_indices(classes, 1)]
    expected = peer.decision_function(new).reshape(len(new), -1) * (-1 if classes == 2 else 1)
    np.testing.assert_allclose(margins, expected, atol=0.02)
    outputs = machine.outputs(divergences)
    clear = outputs.max(1) > 0.02
    assert clear.mean() > 0.8
    np.testing.assert_array_equal(outputs.argmax(1)[clear], peer.predict(new)[clear])


def test_the_repair_treats_a_training_sample_met_again_as_it_did_in_training():
    train, problem = points(3)
    divergences = cdist(train, train) ** 4
    machine = train_machine(divergences, problem, False, {"gamma": 1}, Progress())
    values, vectors = np.linalg.eigh(np.exp(-divergences / machine.scale))
    assert values.min() < -0.1
    np.testing.assert_allclose(machine.kernel(divergences), (vectors * values.clip(0)) @ vectors.T, atol=1e-9)


@pytest.mark.parametrize("grouped", [False, True])
def test_leave_one_out_agrees_with_refitting(grouped):
    train, problem = points(3, 20)
    groups = np.random.default_rng(0).integers(0, 7, 20) if grouped else np.arange(20)
    problem = tuning_part(replace(problem, groups=groups))
    assert (problem.groups is not None) == grouped
    kernel = np.exp(-cdist(train, train))
    centring = np.eye(20) - 1 / 20
    used, wanted = centring @ kernel @ centring + 1, one_against_rest(problem)
    outputs = LeaveOneOut(kernel, problem).outputs(4)
    for left in range(20):
        rest = groups != groups[left]
        peer = KernelRidge(alpha=1 / 4, kernel="precomputed").fit(
            used[rest][:, rest], wanted[rest], problem.weights[rest]
        )
        np.testing.assert_allclose(outputs[left], peer.predict(used[[left]][:, rest])[0], atol=1e-9)


def test_the_tuning_part_keeps_small_classes_and_equal_weights():
    targets = np.repeat([0, 1, 2], [5, 300, 3000])
    part = tuning_part(NodeProblem(np.arange(len(targets)), targets, balancing(targets)), 105)
    assert np.bincount(part.targets).tolist() == [5, 50, 50]
    np.testing.assert_allclose(np.bincount(part.targets, part.weights), 35)


def test_a_choice_that_lies_in_one_group_is_left_out_sample_by_sample():
    targets, groups = np.array([0, 0, 0, 0, 1, 1, 1]), np.array([5, 5, 8, 8, 8, 8, 8])
    part = tuning_part(NodeProblem(np.arange(7), targets, balancing(targets), groups))
    assert sorted(np.bincount(part.groups)) == [1, 1, 1, 2, 2]
    assert part.groups[0] == part.groups[1] != part.groups[2] == part.groups[3]
    assert tuning_part(replace(part, groups=targets)).groups is None


@pytest.mark.parametrize("seed", range(20))
def test_inner_folds_keep_groups_whole_and_every_choice_in_training(seed):
    random = np.random.default_rng(seed)
    targets = np.repeat(np.arange(4), random.integers(2, 9, 4))
    pure = 10 * targets + np.arange(len(targets)) % 3
    for groups in (random.integers(0, 8, len(targets)), pure):
        folds = inner_folds(
            tuning_part(NodeProblem(np.arange(len(targets)), targets, balancing(targets), groups)), 5
        )
        assert all(len(set(targets[folds != fold])) == 4 for fold in folds)
    assert all(len(set(folds[pure == group])) == 1 for group in pure)


@pytest.mark.parametrize("groups", [None, np.arange(90) ** 2 % 23 // 2])
def test_view_weights_have_the_right_gradient_and_favour_the_informative_view(groups):
    train, problem = points(3, 90)
    problem = tuning_part(replace(problem, groups=groups))
    noise = np.random.default_rng(1).normal(size=(90, 2))
    views = np.array([cdist(x, x) / np.median(cdist(x, x)) for x in (train, noise)])
    logs = np.array([-0.3, -1, -2, 1])
    expected = approx_fprime(logs, lambda x: left_out_loss(x, views, problem)[0], 1e-6)
    np.testing.assert_allclose(left_out_loss(logs, views, problem)[1], expected, atol=1e-3)
    rates = weigh(views, problem, np.ones(2), 0.7, 0.1, 0.0, Progress()).rates
    assert rates[0] > 1.5 * rates[1]


def test_sharpness_recovers_the_factor_that_drew_the_targets():
    random = np.random.default_rng(0)
    outputs = random.normal(size=(5000, 4))
    targets = (softmax(2.5 * outputs).cumsum(1) < random.random((5000, 1))).sum(1)
    assert fit_sharpness(outputs, targets, np.ones(5000))[0] == pytest.approx(2.5, rel=0.08)


def test_neighbours_agree_with_scikit_learn():
    (train, problem), (new, _) = points(2), points(2, seed=1)
    scores = NeighboursHead(problem.rows, problem.targets, 5).scores(cdist(new, train), Progress())
    np.testing.assert_array_equal(
        scores.argmax(1), KNeighborsClassifier(5).fit(train, problem.targets).predict(new)
    )


LIKELIHOOD = np.array([[0.7, 0.2], [0.3, 0.8], [0, 0]])


def bayes(alpha, prior=(0.5, 0.5)):
    table = np.vstack([LIKELIHOOD, [1, 1]])
    return BayesHead(np.log(table + 1e-300), table == 0, np.log(prior), alpha, False)


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_bayes_follows_the_papers_recursion(alpha):
    tracks, first = [[0, 1, 1], [1, 0, 2, 0, 0]], np.array([0.8, 0.2])
    expected = []
    for track in tracks:
        posterior = first
        for cell in track:
            joint = ((1 - alpha) * first + alpha * posterior) * LIKELIHOOD[cell]
            posterior = joint / joint.sum() if joint.any() else np.array([0.5, 0.5])
            expected.append(posterior)
    events = Events(np.concatenate(tracks)[None], np.array([3, 5]))
    np.testing.assert_allclose(bayes(alpha, first).posteriors(events, Progress()), expected)


def test_bayes_recovers_after_long_evidence_and_counts_steps():
    events = Events(np.array([[0] * 1000 + [1] * 1500]), np.array([2500]))
    assert bayes(1).posteriors(events, Progress())[-1, 1] == pytest.approx(1)
    assert bayes(1).scores(events, Progress()).argmax() == 0
    assert bayes(0).scores(events, Progress()).argmax() == 1
