"""Samples of one row: which side is higher, which two classes come first, and the other views."""

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource, Dimension, Observations
from klgui.exploration.distributions.joint import entropy_distances
from klgui.exploration.distributions.leaning import leanings
from klgui.exploration.distributions.sample_map import sample_map
from klgui.exploration.distributions.significance import most_different
from klgui.exploration.distributions.summary import summarise
from tests.synthetic import made


def summary_of(values, labels, **further):
    measured = tuple(Dimension(f"d{n}") for n in range(values.shape[1]))
    contents = [Observations(row[None]) for row in values]
    dataset = made(
        "table", contents, labels, name="t", source=DataSource("demo:t"), measured=measured, **further
    )
    return summarise(dataset, {}, Progress())


def leaning_of(summary):
    sides = tuple(summary.select(summary.dataset.tree, name) for name in "ab")
    return leanings(summary, sides, list(range(len(summary.dimensions))), Progress())


def test_it_is_the_rank_sum_test():
    values = np.random.default_rng(0).normal(size=(70, 3)).round(1)
    values[:30] += (0.8, 0, -1.5)
    values[3, 2] = np.nan
    found = leaning_of(summary_of(values, ["a"] * 30 + ["b"] * 40))
    for place, own in found.items():
        a, b = values[:30, place], values[30:, place]
        test = mannwhitneyu(a := a[~np.isnan(a)], b, use_continuity=False, method="asymptotic")
        assert own.higher == pytest.approx(test.statistic / len(a) / len(b))
        assert np.log(own.p_value) == pytest.approx(np.log(min(3 * test.pvalue, 1)), rel=0.15, abs=0.1)
        firsts = [next(iter(some.values())) for some in own.examples]
        typical = [side[np.abs(side - np.median(side)).argmin()] for side in (a, b)]
        assert firsts == pytest.approx([*typical, min(*a, *b), max(*a, *b)])
    assert [own.clear for own in found.values()] == [True, False, True]


def test_few_subjects_support_no_claim():
    subjects = np.arange(80) // 20
    values = (subjects + np.random.default_rng(0).normal(0, 0.1, 80))[:, None]
    labels = ["a"] * 40 + ["b"] * 40
    assert leaning_of(summary_of(values, labels))[0].clear
    assert not leaning_of(summary_of(values, labels, groups=list(map(str, subjects))))[0].clear


def first_pair(values, labels):
    summary = summary_of(values, labels)
    return most_different(summary, summary.dataset.tree, [0, 1], Progress())


def test_the_most_different_pair_is_no_tiny_class():
    values = np.random.default_rng(0).normal(size=(121, 2))
    values[30:60] -= 1.5
    values[90:120] += 1.5
    values[120] = 9
    assert first_pair(values, [*np.repeat(list("abcd"), 30), "e"]) == ("b", "d")


def test_noise_has_no_most_different_pair():
    labels = list(np.repeat(list("abcdefgh"), 15))
    found = [first_pair(np.random.default_rng(seed).normal(size=(120, 2)), labels) for seed in range(20)]
    assert found.count(()) >= 19


def test_the_map_of_single_values_keeps_their_order():
    values = np.random.default_rng(0).uniform(size=(60, 1))
    placed = sample_map(summary_of(values, list("ab" * 30)), np.arange(60), "js", 40, 0.5, [0], Progress())
    assert abs(np.corrcoef(placed.points[:, 0], values[:, 0])[0, 1]) > 0.99


def test_dependence_shows_within_small_classes_that_lie_far_apart():
    values = np.random.default_rng(0).normal(size=(200, 2))[:, [0, 0, 1]] + np.repeat([0, 50], 100)[:, None]
    summary = summary_of(values, ["a"] * 100 + ["b"] * 100)
    distances = entropy_distances(summary, np.split(values, 2), [0, 1, 2], Progress())
    assert distances[0, 1] < 0.01 and distances[0, 2] > 0.95
