"""A contest of measures in sentences: which is best, whether its lead is real, and why."""

from collections import Counter

from klgui.core.text import counted
from klgui.exploration.explanations.leaderboard import LeaderboardRow, doubt, score_text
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


def headline(contest: Contest) -> tuple[str, str]:
    """The finding, and the line below it."""
    leader, second, third = contest.board
    name, score = measure_title(leader), score_text(leader.fair_score)
    scores = (
        f"Allowing for the choice of the best, balanced accuracy is {score}{doubt(leader.cautions)}. "
        f"Guessing would give {score_text(leader.result.chance)}."
    )
    if leader.interval[0] - leader.optimism <= leader.result.chance:
        return "No measure classifies this data clearly better than guessing", scores
    if not any(duel.wins or duel.losses for duel in contest.duels):
        return "The three measures classify this data equally well", scores
    beaten = [inline(measure_title(row)) for row in (second, third) if row.test and row.test.clear]
    close = [inline(measure_title(row)) for row in (second, third) if row.test and not row.test.clear]
    if not close:
        finding = f"{name} classifies this data best, and its lead is real"
    elif beaten:
        finding = f"{name} clearly beats {beaten[0]}, but not {close[0]}"
    elif second.test and second.test.too_few:
        finding = "There are too few groups to tell which measure classifies this data best"
    else:
        finding = "No measure classifies this data clearly better than another"
    return finding, scores


def lead_sentence(leader: LeaderboardRow, duel: Duel) -> str:
    name, rival, test = measure_title(leader), measure_title(duel.rival), duel.rival.test
    if not duel.wins + duel.losses:
        return f"{name} and {inline(rival)} get the same samples right."
    assert test  # they ran on the same splits
    p = "p\xa0<\xa00.001" if test.p_value < 0.001 else f"p\xa0=\xa0{test.p_value:.3f}"
    luck = "is more than luck" if test.clear else "could be luck"
    where = "Where they disagree" + " in any repeat" * (
        leader.result.repeated and len(leader.result.splits) > 1
    )
    return (
        f"{name} leads by {100 * test.difference:.1f} points, which {luck} ({p}). {where}, "
        f"it is right {counted(duel.wins, 'time')}, and {inline(rival)} {counted(duel.losses, 'time')}."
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
