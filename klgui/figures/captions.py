"""What a caption says of a run: its method, its data and its test plan."""

from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from klgui.core.text import counted
from klgui.data.dataset import DataSource
from klgui.data.demos import DEMOS, PREFIX
from klgui.evaluation.cautions import score_cautions
from klgui.evaluation.results import RunResult
from klgui.evaluation.splits import Plan
from klgui.evaluation.statistics import interval
from klgui.exploration.explanations.leaderboard import LeaderboardRow, score_text
from klgui.exploration.explanations.matrices import Matrix, matrices_of, stage_of

_CELLS = {"rows": "percentages of each row", "columns": "percentages of each column", "counts": "counts"}


def run_name(result: RunResult) -> str:
    return result.title + " (hierarchical)" * result.description.hierarchical


def data_name(source: DataSource) -> str:
    """Never a whole path, which has no place in a paper."""
    if source.location.startswith(PREFIX):
        return DEMOS[source.location.removeprefix(PREFIX).casefold()].title
    return PurePath(source.location).name or source.location


def plan_name(result: RunResult) -> str:
    """The test plan, to follow "tested by"."""
    made = result.description
    if made.test:
        return f"a separate test set ({data_name(made.test)})"
    plan, field = Plan.parse(made.split), made.labelling.group_field
    folds = f"{len(result.train_sizes)}-fold cross-validation"
    return {
        "holdout": f"{counted(plan.count, 'stratified random split')} with {100 * plan.share:g}% of each "
        "class for training",
        "kfold": f"stratified {folds}",
        "grouped": f"{folds} over whole groups"
        + (f" ({field})" if field else " of samples that belong together"),
        "sources": f"{folds} over whole recordings or images",
        "blocks": f"{folds} over contiguous blocks of each class",
        "views": f"a fixed split with {counted(plan.count, 'evenly spaced training sample')} per class",
        "given": "the data's own split into training and test samples",
    }[plan.kind]


def matrix_caption(matrix: Matrix, view: str, subject: str = "Confusion matrix") -> str:
    result = matrix.result
    stage = "" if stage_of(matrix.key) is None else f" ({matrices_of(result)[matrix.key]})"
    sentences = [
        f"{subject}{stage} of “{run_name(result)}” on {data_name(result.description.source)}, tested by "
        f"{plan_name(result)}.",
        f"Rows are the true classes, n is the number of samples tested, and cells are {_CELLS[view]}.",
    ]
    decisions = int(matrix.confusion.counts.sum())
    if decisions != np.sum(matrix.row_sizes()):
        each = "time step" if result.decisions.count.max() > 1 else "sample"
        sentences.append(f"The cells pool {decisions:,} decisions, one for each {each} in each test.")
    low, high = map(score_text, interval(result))
    whole = "End to end, balanced" if len(result.branchings) > 1 or matrix.rows.folded else "Balanced"
    sentences.append(
        f"{whole} accuracy is {score_text(result.balanced_accuracy)} (95% interval {low} to {high}; "
        f"chance {score_text(result.chance)})."
    )
    return " ".join([*sentences, *(found.text for found in score_cautions(result))])


def board_caption(board: Sequence[LeaderboardRow]) -> str:
    tested: dict[str, list[str]] = {}
    for row in board:
        how = f"on {data_name(row.result.description.source)}, tested by {plan_name(row.result)}"
        tested.setdefault(how, []).append(f"“{row.name}”")
    sentences = [
        "Balanced accuracy with its 95% interval, of "
        + "; and of ".join(f"{', '.join(names)} {how}" for how, names in tested.items())
        + "."
    ]
    if tests := dict.fromkeys(row.test.name for row in board if row.test):
        sentences.append(f"Tests against the best ({', '.join(tests)}) are not adjusted for their number.")
    sentences += [f"⚠ “{row.name}”: {row.outdated}" for row in board if row.outdated]
    return " ".join(
        dict.fromkeys([*sentences, *(f"⚠ {found.text}" for row in board for found in row.cautions)])
    )
