import dataclasses

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import StratifiedGroupKFold

from klgui.core.errors import KlguiError
from klgui.evaluation.splits import Plan
from klgui.evaluation.statistics import interval, paired_test
from tests.synthetic import blobs, evaluated, table

CLOSE = {"a": (0, 0), "b": (0.15, 0.1)}


def sized(*sizes, groups=None):
    labels = [f"c{k}" for k, size in enumerate(sizes) for _ in range(size)]
    return table([[[place]] for place in range(len(labels))], labels, groups)


def test_views_are_evenly_spaced():
    assert Plan.parse("views:4").split(sized(72, 10), 0)[0].train.tolist() == [0, 18, 36, 54, 72, 74, 77, 79]


def test_holdout_is_stratified_and_seeded():
    dataset = sized(10, 20, 2)
    first, again, other = (Plan.parse("holdout:0.3x4").split(dataset, seed) for seed in (0, 0, 1))
    assert all(np.bincount(dataset.targets[split.train]).tolist() == [3, 6, 1] for split in first)
    assert first[1].train.tolist() == again[1].train.tolist() != other[1].train.tolist()


def test_folds_test_every_sample_once():
    dataset = sized(11, 7)
    splits = Plan.parse("kfold:5").split(dataset, 0)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(18))
    assert all(np.bincount(dataset.targets[split.test]).min() >= 1 for split in splits)


def test_grouped_folds_keep_groups_whole():
    groups = np.arange(36) // 3
    for split in Plan.parse("grouped:3").split(sized(18, 18, groups=list(map(str, groups))), 0):
        assert set(groups[split.train]).isdisjoint(groups[split.test]) and len(split.test) == 12


def test_grouped_folds_share_out_the_classes_as_evenly_as_scikit_learn():
    ours, theirs, targets = [], [], np.repeat([0, 1, 2], [90, 60, 30])
    for seed in range(20):
        groups = np.random.default_rng(seed).integers(0, 17, 180)
        splits = Plan.parse("grouped:5").split(sized(90, 60, 30, groups=list(map(str, groups))), seed)
        peer = StratifiedGroupKFold(5).split(groups, targets, groups)
        for found, tests in ((ours, [split.test for split in splits]), (theirs, [test for _, test in peer])):
            found.append(np.std([np.bincount(targets[test], minlength=3) for test in tests], axis=0).mean())
    assert np.mean(ours) <= 1.05 * np.mean(theirs)


@pytest.mark.parametrize(
    ("text", "sizes", "message"),
    [
        ("kfold:5", (9, 3), "'c1' has 3"),
        ("views:4", (9, 4), "at least 5"),
        ("kfold:2", (9, 1), "at least 2 samples in two classes"),
        ("grouped:2", (9, 9), "needs groups"),
        ("given", (9, 9), "train or a test folder"),
        ("holdout:30x2", (9, 9), "between 0 and 1"),
        ("holdout:0.3x999999", (9, 9), "1,000"),
        ("halves", (9, 9), "no split 'halves'"),
    ],
)
def test_refusals_name_the_cause(text, sizes, message):
    with pytest.raises(KlguiError, match=message):
        Plan.parse(text).split(sized(*sizes), 0)


def test_a_run_does_not_differ_from_itself():
    first = evaluated(blobs(20, CLOSE), "js", "holdout:0.25x8")
    assert paired_test(first, first).p_value == 1
    low, high = interval(first)
    assert low < first.balanced_accuracy < high


def test_mcnemar_for_one_split_and_no_test_for_unpaired_runs():
    first = evaluated(blobs(20), "js", "views:4")
    wrong = first.decisions.predicted.copy()
    wrong[:7] += 1
    second = dataclasses.replace(first, decisions=dataclasses.replace(first.decisions, predicted=wrong))
    found = paired_test(first, second)
    assert (found.name, found.p_value) == ("sign-flip test", pytest.approx(stats.binomtest(0, 7).pvalue))
    assert paired_test(first, evaluated(blobs(20), "js", "views:5")) is None
