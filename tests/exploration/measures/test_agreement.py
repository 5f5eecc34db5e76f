import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.exploration.distributions.contrast import MEASURES
from klgui.exploration.distributions.summary import summarise
from klgui.exploration.measures import agreement
from klgui.exploration.measures.agreement import MeasureRanking
from klgui.features.loading import open_data
from klgui.measures import catalogue
from klgui.measures.mixture import APPROXIMATIONS


def test_overlap_and_distance_rank_dimensions_differently(tmp_path):
    """In `comb` the classes interleave without overlapping; in `drift` they overlap but lie apart."""
    random = np.random.default_rng(0)
    rows = [
        f"s{n},{'ab'[n % 2]},{2 * random.integers(10) + n % 2},{random.normal(n % 2):.3f}" for n in range(600)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["sample,label,comb,drift", *rows]))
    dataset = open_data(DataSource(str(tmp_path / "t.csv")), Progress())
    summary, tree = summarise(dataset, {}, Progress()), dataset.tree
    sides = summary.select(tree, "a"), summary.select(tree, "b")
    js, emd = (
        agreement.ranking(summary, tree, sides, MEASURES[name], 40, 0, [0, 1], Progress())
        for name in ("js", "emd")
    )
    assert js.dimensions[0] == pytest.approx(1, abs=1e-6)
    assert js.matrix[0, 1] == pytest.approx(js.dimensions.sum())
    overall = agreement.ranking(summary, tree, None, MEASURES["js"], 40, 0, [0, 1], Progress())
    assert overall.dimensions == pytest.approx(js.dimensions)
    names = ["comb", "drift"]
    assert (
        agreement.finding([js, emd], names)
        == "Jensen-Shannon puts comb first, but Earth mover's prefers drift"
    )
    (found,) = agreement.disagreements([js, emd], names, dataset.classes)
    assert found.sentence == "comb ranks 1st by Jensen-Shannon, but 2nd by Earth mover's."
    assert agreement.disagreements([js, js], names, dataset.classes) == []


def test_the_pair_with_the_widest_gap_is_named():
    def of(name, ab, ac, bc):
        return MeasureRanking(MEASURES[name], np.ones(1), np.array([[0, ab, ac], [ab, 0, bc], [ac, bc, 0.0]]))

    pair, overall = agreement.disagreements([of("js", 3, 2, 1), of("emd", 2, 1, 3)], ["x"], "abc")
    assert pair.pair == (1, 2) and "1st by Earth mover's, but 3rd by Jensen-Shannon" in pair.sentence
    assert "-0.50" in overall.sentence


@pytest.mark.parametrize("seed", range(5))
def test_ranks_match_scipy_with_ties(seed):
    first, second = np.random.default_rng(seed).integers(0, 6, (2, 15)).astype(float)
    assert agreement.ranks(first).tolist() == stats.rankdata(-first, "min").tolist()
    assert agreement.rank_correlation(first, second) == pytest.approx(stats.spearmanr(first, second)[0])
    assert agreement.rank_correlation(first, np.ones(15)) is None


def test_the_manual_lists_every_measure_as_it_is_declared():
    text = (Path(__file__).parents[3] / "docs" / "methods.md").read_text(encoding="utf-8")
    table = text.split("## All measures")[1].split("\n#")[0]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in re.findall(r"^\| `.*", table, re.M)]
    yes = {True: "yes", False: "no"}
    assert rows == [
        [
            f"`{m.name}`",
            m.title,
            m.family,
            m.unit,
            yes[m.symmetric],
            yes[m.metric],
            f"{m.bound:.3g}" if m.bound else "none",
        ]
        for m in catalogue.MEASURES
    ]
    assert all(f"`{name}`" in table for name in APPROXIMATIONS)
