"""A contest of measures in sentences: where they disagree, and why."""

from collections import Counter

import numpy as np

from klgui.core.text import counted
from klgui.exploration.explanations.leaderboard import LeaderboardRow
from klgui.exploration.measures.causes import Kind
from klgui.exploration.measures.contest import Contest, Disputed, Duel, measure_title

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
