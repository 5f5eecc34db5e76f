from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from scipy.spatial.distance import jensenshannon
from scipy.stats import permutation_test

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.images.pictures import ArrayPicture
from klgui.exploration.distributions.significance import (
    ShuffleTest,
    classes_within_noise,
    p_value,
    significance,
)
from klgui.exploration.distributions.summary import summarise
from klgui.features.extractor import Extractor
from tests.release import FOLDER, printed
from tests.synthetic import blobs, compare, table

# For each subject: how many samples it has of A and of B.
DESIGNS = {
    "subjects on one side": [(4, 0)] * 6 + [(0, 4)] * 6,
    "one side ten times as large": [(3, 0)] * 20 + [(0, 3)] * 2,
    "subjects on both sides": [(2, 2)] * 10,
    "on both sides, ten to one": [(10, 1)] * 8,
    "on both sides, unevenly": [(5, 1), (1, 5)] * 5,
    "some on one side, some on both": [(3, 0), (0, 3), (2, 2)] * 4,
}


def study(random, design, shift=0.0, between=1.0, grouped=True):
    """Simulated: subjects differ, as do a subject's two sides, and the samples of each."""
    bags, labels, groups = [], [], []
    for subject, sizes in enumerate(design):
        own = random.normal(0, between)
        for label, size, centre in zip(
            "ab", sizes, random.normal((own, own + shift), 0.3 * between), strict=True
        ):
            bags += [random.normal(random.normal(centre, 0.3), 1, (20, 1)) for _ in range(size)]
            labels += [label] * size
            groups += [f"p{subject}"] * size
    return table(bags, labels, groups if grouped else None)


def alarms(design, studies, bins=10, **how):
    random = np.random.default_rng(0)
    found = []
    for _ in range(studies):
        summary, sides = sides_of(study(random, design, **how))
        test = ShuffleTest.of(summary, sides, summary.all_edges([0], bins), 0.5, Progress())
        found.append(p_value(test.total_js, test.shuffled(99, np.random.default_rng(0), Progress())))
    return np.mean(np.array(found) <= 0.05)


def sides_of(dataset):
    summary = summarise(dataset, {}, Progress())
    return summary, (summary.select(dataset.tree, "a"), summary.select(dataset.tree, "b"))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("between", [0.0, 1.0])
def test_false_alarms_are_rare(design, between):
    assert alarms(DESIGNS[design], 150, between=between) <= 0.09  # 5%, and two standard errors


def test_empty_bins_on_the_smaller_side_are_no_difference():
    assert alarms(DESIGNS["on both sides, ten to one"], 60, bins=40, between=0.0) <= 0.1


def test_shuffling_samples_would_be_fooled_and_a_real_difference_is_still_found():
    assert alarms(DESIGNS["subjects on one side"], 50, grouped=False) > 0.25
    assert alarms(DESIGNS["subjects on one side"], 30, shift=3) > 0.9
    assert alarms(DESIGNS["on both sides, ten to one"], 30, shift=1) > 0.8


def test_the_p_value_agrees_with_an_exact_test_over_the_groups():
    dataset = study(np.random.default_rng(1), [(2, 0)] * 4 + [(0, 3)] * 5, shift=1)
    found = compare(dataset, "a", "b", {"bins": 7, "binning": "quantile"}, Progress(), 20_000)
    edges = np.array(found.dimensions[0].edges)
    counts = np.zeros((9, 7))
    for sample in dataset.samples:
        counts[int(sample.group[1])] += np.histogram(sample.content.values.clip(*edges[[0, -1]]), edges)[0]

    def js(a, b):
        return jensenshannon(*(counts[side.astype(int)].sum(0) for side in (a, b)), 2) ** 2

    exact = permutation_test((np.arange(4), np.arange(4, 9)), js, alternative="greater")
    assert (found.total.js, found.shuffled) == (pytest.approx(exact.statistic), "group")
    assert found.p_value == pytest.approx(exact.pvalue, abs=0.01)
    assert compare(dataset, "a", "b", {}, Progress()).p_value is None


def test_the_command_shuffles_subjects_only_when_asked(monkeypatch):
    monkeypatch.chdir(FOLDER)
    assert printed("compare subjects.csv calm lively/run")["p_value"] is None
    found = printed("compare subjects.csv calm lively/run --shuffles 999")
    assert (
        found["shuffled"] == "group" and 0.02 < found["p_value"] < 0.2
    )  # six subjects allow no less than 1/32
    assert printed("compare tracks.csv calm lively/run --shuffles 999")["p_value"] < 0.01


def test_groups_widen_the_interval_and_too_few_are_said_to_be():
    def tested(design, **how):
        dataset = study(np.random.default_rng(0), design, **how)
        return significance(*sides_of(dataset), 10, 0.5, [0], Progress())["js"][-1]

    whole, single = (tested([(8, 0), (0, 8)] * 8, shift=2, grouped=grouped) for grouped in (True, False))
    assert (whole.unit, single.unit, whole.too_few) == ("group", "sample", False)
    assert whole.high - whole.low > 1.5 * (single.high - single.low)
    few = tested([(5, 0), (0, 5)] * 2, shift=9)
    assert few.too_few and not few.clear
    with pytest.raises(KlguiError, match="two groups on each side"):
        tested([(5, 0), (0, 5), (0, 5)])


def test_classes_that_do_not_differ_are_told_from_those_that_do():
    dataset = blobs(20, {"a": (0, 0), "b": (0, 0), "c": (0, 0.5)})
    summary, sides = sides_of(dataset)
    alike = classes_within_noise(summary, dataset.tree, [0, 1], Progress())
    assert alike.tolist() == [[True, True, False], [True, True, False], [False, False, True]]
    assert classes_within_noise(summary, dataset.tree, [0], Progress()).all()
    assert not significance(summary, sides, 40, 0.5, [0, 1], Progress())["js"][-1].stands_out


@pytest.mark.parametrize("each", [1, 2, 3])
def test_a_few_samples_far_apart_are_not_called_alike_but_copies_are(each):
    apart = blobs(each, {"a": (0, 0), "b": (9, 9)})
    assert not classes_within_noise(sides_of(apart)[0], apart.tree, [0, 1], Progress())[0, 1]
    copies = table([np.arange(30.0)[:, None]] * 3 * each, ["a", "a", "b"] * each)
    assert classes_within_noise(sides_of(copies)[0], copies.tree, [0], Progress())[0, 1]


def test_samples_without_a_label_change_no_figure():
    dataset = blobs(4, {"a": (0, 0), "b": (1, 1)})
    bags, labels = [s.content.values for s in dataset.samples], [s.label for s in dataset.samples]
    more = table([bags[0] * 50, *bags], ["", *labels])
    assert compare(more, "a", "b", {}, Progress(), 99) == compare(dataset, "a", "b", {}, Progress(), 99)


@pytest.mark.parametrize("kind", ["images", "table"])
def test_another_field_is_compared_without_measuring_again(kind, images, monkeypatch):
    values = np.random.default_rng(0).integers(0, 256, (12, 9, 9))
    dataset = (
        images({"a": values[:6], "b": values[6:]}) if kind == "images" else table(values, list("ab" * 6))
    )
    samples = [
        structs.replace(s, fields={**s.fields, "day": f"d{n % 3}"}) for n, s in enumerate(dataset.samples)
    ]
    dataset = replace(dataset, samples=tuple(samples))
    by_day = dataset.with_labelling(dataset.labelling.with_class("day"))
    summary = summarise(dataset, {}, Progress())
    monkeypatch.setattr(ArrayPicture, "pixels", None)
    monkeypatch.setattr(Extractor, "whole_bag", None)
    edges = np.linspace(-0.5, 255.5, 9)
    found = summary.regrouped(by_day, Progress()).class_counts(by_day.tree, 0, edges)
    measured = values if kind == "images" else values[..., 0]
    np.testing.assert_array_equal(found, [np.histogram(measured[day::3], edges)[0] for day in range(3)])
