from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from klgui.core.diagnostics import warning
from klgui.exploration.explanations.leaderboard import headline, leaderboard_rows, percent, tuned_sentences
from klgui.exploration.explanations.matrices import (
    Matrix,
    behind,
    confusion_order,
    disagreements,
    matrices_of,
)


@pytest.fixture(scope="module")
def staged(tracks, evaluate):
    return evaluate(tracks, "js", True, "holdout:0.5x4")


def named_counts(matrix):
    rows, columns = matrix.rows.names, matrix.columns.names
    return {(rows[r], columns[c]): count for (r, c), count in np.ndenumerate(matrix.confusion.counts)}


def test_folding_a_group_adds_up_its_rows_and_columns(staged):
    matrix = Matrix.of(staged, "all", {"slow"})
    names = np.array(["slow" if name.startswith("slow") else name for name in staged.classes])
    made = staged.decisions
    expected = confusion_matrix(names[made.truth], names[made.predicted], labels=matrix.rows.names)
    assert matrix.rows.names == ("quick/c", "quick/d", "slow")
    assert [(span.name, span.start, span.stop) for span in matrix.rows.spans] == [("quick", 0, 2)]
    assert (matrix.confusion.counts == expected).all()


def test_folding_every_group_of_the_detail_gives_the_stage(staged):
    assert list(matrices_of(staged)) == ["all", "stage:0", "detail:0", "stage:1", "stage:2"]
    folded = Matrix.of(staged, "detail:0", {"slow", "quick"})
    assert (folded.confusion.counts == staged.stage(0).counts).all()
    assert folded.confusion.right.tolist() == [0, 1]


def test_ordering_moves_cells_and_changes_none(staged):
    for key in matrices_of(staged):
        plain, ordered = Matrix.of(staged, key), Matrix.of(staged, key, by_confusion=True)
        assert named_counts(ordered) == named_counts(plain)
        assert ordered.confusion.balanced_accuracy == pytest.approx(plain.confusion.balanced_accuracy)


def test_ordering_recovers_a_shuffled_chain_of_confusions():
    random = np.random.default_rng(1)
    chain, shares = random.permutation(30), np.eye(30)
    shares[chain[:-1], chain[1:]] = random.uniform(0.1, 0.3, 29)
    assert confusion_order(shares).tolist() in (chain.tolist(), chain[::-1].tolist())


def test_shares_agree_with_scikit_learn(staged):
    matrix, made = Matrix.of(staged, "all"), staged.decisions
    for view, how in (("rows", "true"), ("columns", "pred")):
        assert matrix.values(view) == pytest.approx(
            confusion_matrix(made.truth, made.predicted, normalize=how)
        )
    worst = [matrix.values("rows")[cell] for cell in matrix.worst()]
    assert (
        worst == sorted(matrix.values("rows")[~np.eye(4, dtype=bool) & (matrix.confusion.counts > 0)])[::-1]
    )


def test_a_cell_lists_each_sample_once_and_the_most_confident_first(staged):
    matrix, made = Matrix.of(staged, "all"), staged.decisions
    row, column = matrix.worst()[0]
    picks = behind(matrix, row, column)
    inside = (made.truth == row) & (made.predicted == column)
    assert dict(zip(picks.samples, picks.times, strict=True)) == Counter(made.sample[inside])
    highest = [made.confidence[inside & (made.sample == sample)].max() for sample in picks.samples]
    assert made.confidence[picks.decisions].tolist() == highest == sorted(highest, reverse=True)


def test_disagreements_are_paired_by_split_and_sample(tracks, staged, evaluate):
    other = evaluate(tracks, "emd", split="holdout:0.5x4")
    matrix = Matrix.of(staged, "all")
    picks = disagreements(matrix, matrix.for_run(other))
    differ = staged.decisions.predicted != other.decisions.predicted
    assert differ.any()
    assert dict(zip(picks.samples, picks.times, strict=True)) == Counter(staged.decisions.sample[differ])
    assert (other.decisions.sample[picks.others] == picks.samples).all()
    assert disagreements(matrix, matrix.for_run(evaluate(tracks, "emd", split="kfold:2"))) is None


def test_the_finding_says_when_a_lead_is_not_clear(staged):
    made = staged.decisions
    perfect = replace(staged, title="Oracle", decisions=replace(made, predicted=made.truth))
    useless = replace(staged, title="Stuck", decisions=replace(made, predicted=made.truth * 0))
    assert (
        "not clearly better than Twin"
        in headline(leaderboard_rows([staged, replace(staged, title="Twin")], [None, None]))[1]
    )
    assert "is clearly better than Stuck" in headline(leaderboard_rows([useless, perfect], [None, None]))[1]
    assert "not clearly better than guessing" in headline(leaderboard_rows([useless], [None]))[1]
    assert headline(leaderboard_rows([perfect, useless], [warning("older_settings", "Older."), None]))[
        0
    ].startswith("Stuck")


def test_namesakes_are_told_apart_by_their_settings(tracks, evaluate):
    board = leaderboard_rows([evaluate(tracks, "js", bins=bins) for bins in (5, 20)], [None, None])
    assert {standing.title.split(" · ")[1] for standing in board} == {"bins 5", "bins 20"}


def test_a_rate_is_never_rounded_to_none_or_all():
    assert [percent(rate) for rate in (0, 0.001, 0.5, 0.9996, 1)] == ["0%", "<1%", "50%", "99.9%", "100%"]


def test_what_was_tuned_is_summed_up_over_splits(staged):
    tuned = (({"C": 1.0, "views": {"Colour": 1.0}},), ({"C": 10.0, "views": {"Colour": 0.5, "Shape": 0.5}},))
    result = replace(staged, tuned=tuned)
    assert result.view_shares() == {"Colour": 0.75, "Shape": 0.25}
    assert tuned_sentences(result) == ["Penalty (C): 1 to 10, most often 1."]
