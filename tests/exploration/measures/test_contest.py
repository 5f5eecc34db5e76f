"""Each data set has one planted reason for the measures to differ, which the verdict has to name."""

import numpy as np
import pytest
from scipy.stats import binomtest

from klgui.core.progress import Progress
from klgui.evaluation.experiment import Experiment
from klgui.exploration.measures import contest as contests
from klgui.exploration.measures.contest import headline, lead_sentence, why_sentence
from tests.synthetic import blobs, table


def planted(draw, each=40, **experiment):
    """`draw(random, way, number)` gives the second dimension, with `way` -1 or 1 by class."""
    random, ways = np.random.default_rng(0), [-1, 1] * each
    columns = [draw(random, way, number) for number, way in enumerate(ways)]
    bags = [np.column_stack([np.zeros(len(column)), column]) for column in columns]
    return contest_on(table(bags, ["ab"[way > 0] for way in ways]), **experiment)


def contest_on(dataset, **experiment):
    return contests.contest(contests.contest_runs(Experiment(**experiment), dataset), dataset, Progress())


def against(found, measure):
    return found.board[0], next(
        duel for duel in found.duels if duel.rival.result.description.method == measure
    )


def narrow(random, way, number):
    return random.normal(way * random.uniform(0.2, 1), 0.001, 30)


def outliers(random, way, number):
    values = random.normal(way * 0.5, 1, 200)
    values[: 16 * (way > 0 or number % 3 == 0)] = 30  # the tail of b, which a third of a share
    return values


def test_a_shift_wins_for_earth_movers_where_samples_miss_their_classes_bins():
    found = planted(narrow, values={"bins": 500})
    assert found.board[0].result.description.method == "emd" and found.board[0].verdict == "best"
    for rival in ("kl", "js"):
        why = why_sentence(*against(found, rival))
        assert why.startswith("A shift decides") and "“d1”" in why and "Only earth mover's sees" in why


def test_a_far_tail_misleads_earth_movers():
    leader, duel = against(planted(outliers), "emd")
    assert duel.rival.test.clear and "A few extreme values pull earth mover's" in why_sentence(leader, duel)
    samples = leader.result.decisions.sample[[one.decision for one in duel.disputed]]
    assert len(samples) > 10 and not (samples % 3).any()


def test_empty_bins_mislead_kl_without_smoothing_and_not_with_it():
    def stray(random, way, number):
        """Five values of each sample lie in a bin of its own, shared with a sample of the other class."""
        return np.append(random.uniform(0, 1, 100) ** (1.5 if way > 0 else 0.7), [2 + number // 2 / 4] * 5)

    found = planted(stray, values={"smoothing": 0.0, "bins": 120})
    leader, duel = against(found, "kl")
    assert duel.rival.test.clear and why_sentence(leader, duel).startswith("Empty bins decide")
    assert "More smoothing" in why_sentence(leader, duel)
    scores = [one.runs[0].result.accuracy for one in (found, planted(stray, values={"bins": 120}))]
    assert scores[0] < 0.6 and scores[1] > 0.95


def test_the_counts_and_the_test_are_those_of_the_runs(monkeypatch):
    monkeypatch.setattr(contests, "MOST_EXPLAINED", 6)
    leader, duel = against(planted(outliers, split="holdout:0.5x1"), "emd")
    made, other = leader.result.decisions, duel.rival.result.decisions
    only = [
        ((a.predicted == a.truth) & (b.predicted != b.truth)).sum() for a, b in ((made, other), (other, made))
    ]
    assert [duel.wins, duel.losses] == only and duel.wins > 6 == len(duel.disputed)
    p_value = binomtest(duel.wins, duel.wins + duel.losses).pvalue
    assert duel.rival.test.p_value == pytest.approx(p_value)
    assert f"right {duel.wins} times" in lead_sentence(leader, duel)
    assert "6 wins looked at" in why_sentence(leader, duel)


def test_no_cause_is_named_on_a_tie():
    tie = contest_on(blobs(6, {"a": (0, 0), "b": (9, 9)}))
    assert "the same samples right" in headline(tie) and why_sentence(tie.board[0], tie.duels[0]) == ""


def test_a_sample_is_shown_against_its_own_class_whatever_the_trees_order():
    dataset = blobs(20, {"a": (0, 0), "b": (0.3, 0), "c": (9, 0)})
    found = contest_on(dataset.with_tree(dataset.tree.grouped("both", ["c", "b"])))
    result, disputed = found.board[0].result, [one for duel in found.duels for one in duel.disputed]
    assert result.classes != ("a", "b", "c") and disputed
    for one in disputed:
        assert {result.classes[one.taken_for], result.classes[result.decisions.truth[one.decision]]} == {
            "a",
            "b",
        }
        assert (one.profile.classes @ one.profile.edges[1:] < 2).all()
