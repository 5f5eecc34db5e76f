"""KL, Jensen-Shannon and earth mover's as classifiers on the same splits, and the samples that part them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.nearest_class import NearestClassHead
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.histogram import Histograms
from klgui.evaluation.experiment import Experiment, FailedRun, PlannedRun, run_all
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.run import Trial
from klgui.exploration.distributions.contrast import HEADLINE, MEASURES
from klgui.exploration.explanations.leaderboard import LeaderboardRow, leaderboard_rows
from klgui.exploration.explanations.neighbours import Profile
from klgui.exploration.measures.causes import Cause, causes
from klgui.features.batch import evenly

MOST_EXPLAINED = 500  # disagreements of each two measures


@dataclass(frozen=True, eq=False)
class Disputed:
    """A test sample that one of two measures gets right."""

    decision: int  # its row in each run's decisions
    won: bool  # whether that is the leader
    taken_for: int  # the class that the other chose
    cause: Cause
    profile: Profile  # in the cause's dimension, against the true class and `taken_for`


@dataclass(frozen=True, eq=False)
class Duel:
    """The leader against one other measure."""

    rival: LeaderboardRow
    wins: int  # decisions that only the leader gets right
    losses: int
    disputed: tuple[Disputed, ...]  # all of both, or an even share of very many


@dataclass(frozen=True, eq=False)
class Contest:
    runs: tuple[FinishedRun, ...]  # in the order of `HEADLINE`
    board: tuple[LeaderboardRow, ...]  # the leader first
    duels: tuple[Duel, ...]


def measure_title(row: LeaderboardRow) -> str:
    return MEASURES[row.result.description.method].title


def contest_runs(experiment: Experiment, dataset: Dataset) -> list[PlannedRun]:
    """The nearest class by each measure, flat, with the experiment's test plan and parameters."""
    return replace(experiment, methods=list(HEADLINE), mode="flat").runs(dataset)


def contest(planned: Sequence[PlannedRun], dataset: Dataset, progress: Progress) -> Contest:
    """`planned` comes from `contest_runs`."""
    running, explaining = progress.parts(3, 1)
    runs = []
    for outcome in run_all(planned, dataset, running):
        if isinstance(outcome, FailedRun):
            raise outcome.error
        runs.append(outcome)
    leader, *rivals = board = leaderboard_rows([run.result for run in runs], [None] * len(runs))
    right = {row: row.result.decisions.predicted == row.result.decisions.truth for row in board}
    parted = {rival: np.flatnonzero(right[rival] != right[leader]) for rival in rivals}
    chosen = {rival: rows[evenly(len(rows), MOST_EXPLAINED)] for rival, rows in parted.items()}
    # KL's model serves all three: they share their bins, and only KL has a direction.
    disputed = _explain(runs[0], leader, chosen, explaining.part(0, 1, "Looking at the disagreements"))
    wins = {rival: int(right[leader][rows].sum()) for rival, rows in parted.items()}
    duels = (Duel(one, wins[one], len(parted[one]) - wins[one], tuple(disputed[one])) for one in rivals)
    return Contest(tuple(runs), tuple(board), tuple(duels))


def _explain(
    run: FinishedRun, leader: LeaderboardRow, chosen: dict[LeaderboardRow, np.ndarray], progress: Progress
) -> dict[LeaderboardRow, list[Disputed]]:
    made, found = leader.result.decisions, {rival: list[Disputed]() for rival in chosen}
    wanted = np.unique(np.concatenate(list(chosen.values())))
    trial = Trial.repeating(run.result, run.dataset, progress.silent())
    for split in progress.each(np.unique(made.split[wanted]).tolist()):
        model, rows = trial.fit(split, progress.silent()), wanted[made.split[wanted] == split]
        (stage,) = model.stages
        head = cast(NearestClassHead, stage.head)
        encoder = cast(Histograms, head.comparison.encoder)
        counts = encoder.densities(trial.test_batch.at(made.sample[rows]), progress.silent()).astype(float)
        row_of_class = np.searchsorted(stage.seen_choices, stage.branching.choice_of)
        for rival, own in chosen.items():
            alike = defaultdict(list)
            for row in np.intersect1d(own, rows).tolist():
                won = bool(made.predicted[row] == made.truth[row])
                mistake = (rival if won else leader).result.decisions.predicted[row]
                alike[won, int(made.truth[row]), int(mistake)].append(row)
            for (won, truth, mistake), members in alike.items():
                progress.check()
                right, wrong = (
                    replace(head.comparison, measure_name=each.result.description.method)
                    for each in ((leader, rival) if won else (rival, leader))
                )
                samples, classes = (
                    counts[rows.searchsorted(members)],
                    head.centroids[row_of_class[[truth, mistake]]],
                )
                found[rival] += [
                    Disputed(row, won, mistake, cause, _profile(encoder, cause.dimension, sample, classes))
                    for row, sample, cause in zip(
                        members, samples, causes(samples, classes, right, wrong), strict=True
                    )
                ]
    return {rival: sorted(own, key=lambda one: one.decision) for rival, own in found.items()}


def _profile(encoder: Histograms, place: int, sample: np.ndarray, classes: np.ndarray) -> Profile:
    part, dimension = encoder.parts[place], encoder.extractor.dimensions[place]
    counts = np.vstack([sample, classes])[:, part]
    own, *others = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    return Profile(dimension, encoder.edges[place], own, np.array(others))
