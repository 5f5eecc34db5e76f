"""KL, Jensen-Shannon and earth mover's as classifiers on the same splits, and the samples that part them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.nearest_class import NearestClassHead
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset
from klgui.densities.histogram import Histograms, shares
from klgui.evaluation.experiment import Experiment, FailedRun, PlannedRun, run_all
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.run import Trial
from klgui.exploration.distributions.contrast import HEADLINE, MEASURES
from klgui.exploration.explanations.leaderboard import LeaderboardRow, leaderboard_rows
from klgui.exploration.explanations.neighbours import Profile
from klgui.features.batch import evenly
from klgui.measures.comparison import Comparison

Kind = Literal["empty bins", "tail", "shift", "no single cause"]
FENCE = 1.5  # a tail starts this many interquartile ranges beyond a quartile, as in a box plot
MOST_EXPLAINED = 500  # disagreements of each two measures
_LEAST_CASES, _LEAST_SHARE = 3, 1 / 3  # of the leader's wins, for a cause to be named

# By the kind of cause, and by whether it sways a measure to the right answer.
_REASONS: dict[tuple[Kind, bool], str] = {
    ("empty bins", True): "Some values fall in bins that the wrong class never fills. {measure} all but "
    "rules that class out for it.",
    ("empty bins", False): "A few values fall in bins that the true class never fills, and {measure} all "
    "but rules it out. More smoothing or fewer bins would soften that.",
    ("tail", True): "The extreme values point to the true class, and {measure} gives them much weight.",
    ("tail", False): "A few extreme values pull {measure} to the wrong class. Without them it is right.",
    ("shift", True): "On average the values lie nearer the true class. Only {measure} sees how far apart "
    "values lie.",
    ("shift", False): "On average the values lie nearer the wrong class, which sways {measure}. Bin by bin, "
    "their shape fits the true class.",
}
_NAMES: dict[Kind, str] = {
    "empty bins": "empty bins decide",
    "tail": "a tail decides",
    "shift": "a shift decides",
}


@dataclass(frozen=True)
class Cause:
    kind: Kind
    measure: str  # the one of the two that it sways; empty where there is no single cause
    dimension: int  # where it weighs most


def causes(own: np.ndarray, classes: np.ndarray, right: Comparison, wrong: Comparison) -> list[Cause]:
    """Why two measures part on each row of `own`. A cause counts only if it is enough to turn the answer.

    `classes` are the true class's counts, then those of the class that the mistaken measure chose.
    """
    encoder, both = cast(Histograms, right.encoder), (right, wrong)
    names = [each.measure_name for each in both]
    before = [_leads(each, own, classes) for each in both]
    found: dict[int, Cause] = {}

    def leave_out(kind: Kind, bins: np.ndarray, pooled: np.ndarray, suspects: Sequence[str]) -> None:
        rest = _without(own, bins, encoder.parts)
        after = [_leads(each, rest, pooled) for each in both]
        if "kl" in names:
            # KL looks only where the sample has values. Elsewhere it would turn on the classes' totals alone.
            side, lost = names.index("kl"), np.add.reduceat(own - rest, [p.start for p in encoder.parts], 1)
            after[side] = np.where(lost > 0, after[side], before[side])
        # Each measure's answer as a sign: the right one's was positive, and the wrong one's was not.
        turned = [after[0].sum(1) < 0, after[1].sum(1) > 0]
        for side, way in enumerate((-1, 1)):
            if names[side] in suspects:
                for row in np.flatnonzero(turned[side] & ~turned[1 - side]).tolist():
                    dimension = int(np.argmax(way * (after[side][row] - before[side][row])))
                    found.setdefault(row, Cause(kind, names[side], dimension))

    leave_out("empty bins", (classes == 0).any(0), classes, ["kl"])
    tails = np.concatenate(
        [_tails(classes[:, part], edges) for part, edges in zip(encoder.parts, encoder.edges, strict=True)]
    )
    leave_out("tail", tails, classes * ~tails, ["kl", "emd"])
    if "emd" in names:
        way = 1 if names[0] == "emd" else -1
        whole, shifts = way * before[names.index("emd")].sum(1), way * _leads_of_means(own, classes, encoder)
        for row in np.flatnonzero((whole > 0) & (shifts.sum(1) >= whole / 2)).tolist():
            found.setdefault(row, Cause("shift", "emd", int(shifts[row].argmax())))
    return [
        found.get(row, Cause("no single cause", "", int(before[0][row].argmax()))) for row in range(len(own))
    ]


def _leads(comparison: Comparison, own: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Shape (samples, dimensions): how much nearer the true class is than the other."""
    terms = np.array(comparison.terms(own, classes, Progress(), pooled=True))
    return (terms[..., 1] - terms[..., 0]).T


def _leads_of_means(own: np.ndarray, classes: np.ndarray, encoder: Histograms) -> np.ndarray:
    """As `_leads`, by the distance between means. That is the part of earth mover's which a shift makes."""
    leads = []
    for part, edges in zip(encoder.parts, encoder.edges, strict=True):
        centres = (edges[1:] + edges[:-1]) / (2 * np.ptp(edges))
        apart = np.abs((shares(own[:, part]) @ centres)[:, None] - shares(classes[:, part]) @ centres)
        leads.append(apart[:, 1] - apart[:, 0])
    return np.array(leads).T


def _tails(classes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The bins that lie wholly beyond the fences of the two classes together."""
    first, third = np.cumsum(shares(classes).mean(0)).searchsorted([0.25, 0.75])
    low, high = edges[first], edges[third + 1]
    return (edges[1:] <= low - FENCE * (high - low)) | (edges[:-1] >= high + FENCE * (high - low))


def _without(own: np.ndarray, bins: np.ndarray, parts: Sequence[slice]) -> np.ndarray:
    """A dimension that would lose most of its values keeps them: then the whole sample lies elsewhere."""
    rest = own * ~bins
    for part in parts:
        most = 2 * rest[:, part].sum(1) < own[:, part].sum(1)
        rest[most, part] = own[most, part]
    return rest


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
                samples = counts[rows.searchsorted(members)]
                classes = head.centroids[row_of_class[[truth, mistake]]]
                why = causes(samples, classes, right, wrong)
                for row, sample, cause in zip(members, samples, why, strict=True):
                    profile = _profile(encoder, cause.dimension, sample, classes)
                    found[rival].append(Disputed(row, won, mistake, cause, profile))
    return {rival: sorted(own, key=lambda one: one.decision) for rival, own in found.items()}


def _profile(encoder: Histograms, place: int, sample: np.ndarray, classes: np.ndarray) -> Profile:
    part, dimension = encoder.parts[place], encoder.extractor.dimensions[place]
    counts = np.vstack([sample, classes])[:, part]
    own, *others = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    return Profile(dimension, encoder.edges[place], own, np.array(others))


def headline(contest: Contest) -> str:
    made = [row.result.decisions for row in contest.board]
    right = np.array([own.predicted == own.truth for own in made])
    if not (parted := len(np.unique(made[0].sample[right.any(0) & ~right.all(0)]))):
        return "The three measures get the same samples right"
    return f"The measures disagree on {parted:,} of {counted(len(np.unique(made[0].sample)), 'sample')}"


def lead_sentence(leader: LeaderboardRow, duel: Duel) -> str:
    name, rival = measure_title(leader), inline(measure_title(duel.rival))
    if not duel.wins + duel.losses:
        return f"{name} and {rival} get the same samples right."
    repeats = " in any repeat" * (leader.result.repeated and len(leader.result.splits) > 1)
    return (
        f"Where they disagree{repeats}, {inline(name)} is right {counted(duel.wins, 'time')}, "
        f"and {rival} {counted(duel.losses, 'time')}."
    )


def why_sentence(leader: LeaderboardRow, duel: Duel) -> str:
    """The cause that gains the leader most, less what it loses by the same cause."""
    won = [one for one in duel.disputed if one.won]
    if not won:
        return ""
    if len(won) < _LEAST_CASES:
        return "That is too few to name a cause."
    among = f"the {len(won):,} wins looked at" if len(won) < duel.wins else f"its {len(won):,} wins"
    gains = Counter((one.cause.kind, one.cause.measure) for one in won if one.cause.measure)
    gains.subtract((one.cause.kind, one.cause.measure) for one in duel.disputed if not one.won)
    for key, gain in gains.most_common():
        cases = [one for one in won if (one.cause.kind, one.cause.measure) == key]
        if gain > 0 and len(cases) >= max(_LEAST_CASES, _LEAST_SHARE * len(won)):
            dimension, count = Counter(one.profile.dimension for one in cases).most_common(1)[0]
            place = f", mostly in “{dimension.caption}”" if 2 * count > len(cases) else ""
            found = f"{_NAMES[key[0]].capitalize()} {len(cases):,} of {among}{place}."
            return f"{found} {reason(leader, duel, cases[0])}"
    kinds = Counter(one.cause.kind for one in won if one.cause.measure)
    if not kinds:
        return f"No shift, tail or empty bin decides any of {among}."
    parts = ", ".join(f"{_NAMES[kind]} {count:,}" for kind, count in kinds.most_common())
    return f"No cause stands out. Of {among}, {parts}."


def reason(leader: LeaderboardRow, duel: Duel, one: Disputed) -> str:
    if not one.cause.measure:
        return "No shift, tail or empty bin is enough to turn the answer."
    right, wrong = (leader, duel.rival) if one.won else (duel.rival, leader)
    helps = one.cause.measure == right.result.description.method
    return _REASONS[one.cause.kind, helps].format(measure=inline(measure_title(right if helps else wrong)))


def inline(title: str) -> str:
    """A measure's title within a sentence. The others are names, and keep their capitals."""
    return title.replace("Earth", "earth")
