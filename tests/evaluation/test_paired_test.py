"""The paired test and the intervals, on decisions made up so that the truth is known."""

import dataclasses
import itertools

import numpy as np
import pytest
from scipy import stats

from klgui.evaluation.coverage import coverage_curve, with_learned_limit
from klgui.evaluation.statistics import Tally, interval, optimism, paired_test, sign_flip
from tests.synthetic import evaluated, table


def template(sizes, split, per_group=0):
    labels = [f"c{k}" for k, size in enumerate(sizes) for _ in range(size)]
    groups = [f"g{place // per_group}" for place in range(len(labels))] if per_group else None
    return evaluated(table([[[place]] for place in range(len(labels))], labels, groups), "js", split)


def answering(result, right):
    """The run of a method that is right on just these samples."""
    made = result.decisions
    predicted = np.where(right[made.sample], made.truth, 1 - made.truth)
    return dataclasses.replace(result, decisions=dataclasses.replace(made, predicted=predicted))


@pytest.mark.parametrize("seed", range(5))
def test_sign_flips_are_counted_exactly(seed):
    shares = np.random.default_rng(seed).choice([-3, -1, 0, 0.5, 1, 1, 3], 11)
    sums = np.array(list(itertools.product([-1, 1], repeat=11))) @ shares
    assert sign_flip(shares / 7) == pytest.approx(np.mean(np.abs(sums) >= abs(shares.sum())))


def test_many_sign_flips_are_close_to_drawn_ones():
    random = np.random.default_rng(0)
    shares = random.normal(0.25, 1, 60)
    sums = random.choice([-1, 1], (100_000, 60)) @ shares
    assert sign_flip(shares) == pytest.approx(np.mean(np.abs(sums) >= abs(shares.sum())), abs=0.01)


def test_the_test_is_of_the_balanced_score():
    """One method wins 19 common samples and the other 4 rare ones, which weigh ten times as much."""
    run, everyone = template((300, 30), "holdout:0.5x1"), np.arange(330)
    tested = run.decisions.sample
    rare, common = tested[run.decisions.truth == 1][:4], tested[run.decisions.truth == 0][:19]
    first, second = answering(run, ~np.isin(everyone, common)), answering(run, ~np.isin(everyone, rare))
    found = paired_test(first, second)
    assert found.difference == pytest.approx(4 / 30 - 19 / 300) and first.accuracy < second.accuracy
    assert stats.binomtest(4, 23).pvalue < 0.01 and found.p_value > 0.2


def test_equal_folds_do_not_give_certainty():
    run = template((6, 6), "kfold:2")
    missed = [run.decisions.sample[(run.decisions.split == fold)][0] for fold in (0, 1)]
    found = paired_test(answering(run, np.ones(12, bool)), answering(run, ~np.isin(np.arange(12), missed)))
    assert found.p_value == pytest.approx(0.5)


@pytest.mark.parametrize("sizes", [(100, 100), (200, 20)])
@pytest.mark.parametrize(
    ("split", "per_group"), [("holdout:0.5x1", 0), ("kfold:2", 0), ("holdout:0.3x4", 0), ("grouped:2", 4)]
)
@pytest.mark.parametrize("recalls", [((0.8, 0.8), (0.8, 0.8)), ((0.95, 0.65), (0.7, 0.9))])
def test_equally_good_methods_are_seldom_called_different(sizes, split, per_group, recalls):
    run, random = template(sizes, split, per_group), np.random.default_rng(0)
    classes, step = np.repeat([0, 1], sizes), per_group or 1

    def method(recall):  # a group is right or wrong as a whole
        return answering(run, random.random(len(classes) // step).repeat(step) < np.array(recall)[classes])

    assert np.mean([paired_test(*map(method, recalls)).clear for _ in range(300)]) <= 0.06


def test_a_far_better_method_is_called_better():
    run, random = template((100, 100), "kfold:5"), np.random.default_rng(0)
    assert paired_test(*(answering(run, random.random(200) < recall) for recall in (0.95, 0.6))).clear


def test_five_groups_are_too_few_to_tell():
    few, more = (template((40, 40), "grouped:2", per_group) for per_group in (16, 8))
    tests = [
        paired_test(answering(run, np.ones(80, bool)), answering(run, np.zeros(80, bool)))
        for run in (few, more)
    ]
    assert [(test.too_few, test.clear) for test in tests] == [(True, False), (False, True)]


def test_one_split_of_equal_classes_gives_wilsons_interval():
    run = template((30, 30), "holdout:0.5x1")
    missed = np.concatenate([run.decisions.sample[run.decisions.truth == k][:4] for k in (0, 1)])
    expected = stats.binomtest(22, 30).proportion_ci(method="wilson")
    assert interval(answering(run, ~np.isin(np.arange(60), missed))) == pytest.approx(
        tuple(expected), abs=1e-3
    )


def test_the_interval_covers_a_rare_hard_class():
    run, random = template((400, 10), "holdout:0.5x1"), np.random.default_rng(0)
    recalls = np.repeat([0.99, 0.5], (400, 10))
    low, high = np.array([interval(answering(run, random.random(410) < recalls)) for _ in range(300)]).T
    assert 0.9 < np.mean((low <= 0.745) & (high >= 0.745)) < 0.99


def test_five_people_who_all_score_well_give_a_narrow_interval():
    labels, people = ["ab"[n % 2] for n in range(500)], [f"p{n // 100}" for n in range(500)]
    run = evaluated(table([[[n]] for n in range(500)], labels, people), "js", "grouped:5")
    low, high = interval(answering(run, np.arange(500) % 100 < np.repeat([84, 90, 94, 97, 99], 100)))
    assert 0.75 < low < 0.88 and 0.95 < high < 0.99


def test_choosing_among_equal_methods_is_allowed_for_and_a_clear_winner_owes_nothing():
    run, random = template((50, 50), "holdout:0.5x1"), np.random.default_rng(0)
    draws = [[Tally.balanced(answering(run, random.random(100) < 0.7)) for _ in range(6)] for _ in range(40)]
    best = np.array([max(tally.shares.sum() for tally in tallies) for tallies in draws])
    assert best.mean() > 0.76 and np.mean(best - [*map(optimism, draws)]) == pytest.approx(0.7, abs=0.02)
    assert optimism([Tally.balanced(answering(run, np.ones(100, bool))), *draws[0]]) == 0


def test_a_limit_for_not_sure_that_only_fits_noise_does_not_hold_on_other_parts():
    run, random, found = template((100, 100), "kfold:5"), np.random.default_rng(0), []
    for _ in range(30):
        result = answering(run, random.random(200) < 0.6)
        made = dataclasses.replace(result.decisions, confidence=random.random(200))
        result = dataclasses.replace(result, decisions=made)
        curve = coverage_curve(result)
        picked = curve.accuracy[curve.coverage > 0.1].max()
        found.append((picked, with_learned_limit(result, picked)[1]))
    picked, learned = np.nanmean(found, axis=0)
    assert picked > 0.66 and learned < 0.62


def test_intervals_and_tests_count_groups():
    run = template((40, 40), "grouped:2", per_group=8)
    perfect, three_off = answering(run, np.ones(80, bool)), answering(run, np.arange(80) >= 24)
    assert 0.7 < interval(perfect)[0] < 0.85 and interval(perfect)[1] == 1
    alone = [dataclasses.replace(result, groups=None) for result in (perfect, three_off)]
    assert interval(alone[0])[0] > 0.93
    assert np.ptp(interval(three_off)) > 2 * np.ptp(interval(alone[1]))
    assert paired_test(perfect, three_off).p_value >= stats.binomtest(0, 3).pvalue
