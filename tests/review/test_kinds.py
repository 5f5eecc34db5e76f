"""Clusters, and their gaps."""

import json

import numpy as np
import pytest

from klgui.__main__ import main
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.exploration.statistics_table import statistics_table
from klgui.review.kinds import Kinds, Terrain
from tests.synthetic import compare, table


def kinds_of(bags, count=None, labels=None):
    dataset = table(bags, labels or ["all"] * len(bags))
    return dataset, Kinds.of(Terrain.of(dataset, {}, 0, Progress()), count, 0, Progress())


def three_kinds():
    """The first two differ in their spread alone."""
    sizes, random = [20, 15, 10], np.random.default_rng(0)
    bags = random.normal(size=(45, 80, 2)) * np.repeat([[1, 1], [3, 1], [1, 1]], sizes, 0)[:, None]
    return bags + np.repeat([[0, 0], [0, 0], [0, 2]], sizes, 0)[:, None], np.repeat([0, 1, 2], sizes)


def test_kinds_are_found_and_described_whatever_the_labels():
    bags, truth = three_kinds()
    for labels in (None, list("xyz" * 15)):
        kinds = kinds_of(bags, labels=labels)[1]
        assert kinds.clear and kinds.places.tolist() == truth.tolist()
    assert kinds.marks(1)[0] == "high d0, spread" and kinds.marks(2)[0] == "high d1"


@pytest.mark.parametrize("draw", ["normal", "uniform", "lognormal"])
def test_a_continuum_has_no_clear_kinds(draw):
    random = np.random.default_rng(0)
    bags = getattr(random, draw)(size=(120, 1, 2)) + random.normal(0, 0.3, (120, 30, 2))
    kinds = kinds_of(bags, 4)[1]
    assert not kinds.clear and kinds.count == 4


def test_the_odd_one_comes_first_and_equal_samples_are_one_kind():
    bags = three_kinds()[0]
    bags[7] += 6
    assert kinds_of(bags)[1].terrain.unusual(1).tolist() == [7]
    kinds = kinds_of(np.ones((12, 5, 2)), 3)[1]
    assert (kinds.clear, kinds.count) == (False, 1)


def test_clusters_are_never_tested():
    dataset, kinds = kinds_of(three_kinds()[0])
    named = dataset.with_labelling(kinds.labelling(dataset))
    assert named.counts() == {"kind 1": 20, "kind 2": 15, "kind 3": 10} and set(named.origins) == {"model"}
    assert compare(named, "kind 1", "kind 2", {}, Progress()).chance is None
    with pytest.raises(KlguiError, match="never tested"):
        statistics_table(named, {}, Progress())


def test_the_command_needs_no_labels(tmp_path, capsys):
    rows = (f"s{n},{u},{v}" for n, bag in enumerate(three_kinds()[0]) for u, v in bag)
    (data := tmp_path / "a.csv").write_text("\n".join(["sample,u,v", *rows]))
    assert main(["discover", str(data), "--clusters", "2", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["clear"] and [one["name"] for one in found["clusters"]] == ["1", "2"]
    assert sorted(name for one in found["clusters"] for name in one["samples"]) == sorted(
        f"s{n}" for n in range(45)
    )
    assert main(["discover", str(data), "--clusters", "46"]) == 2
