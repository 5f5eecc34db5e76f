"""The leaderboard: runs in order, each with its interval and its test against the best, and in words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from klgui.core.diagnostics import Diagnostic
from klgui.core.text import listed
from klgui.data.labelling import Labelling
from klgui.evaluation.cautions import SCORE_CAUTIONS, leaks, score_cautions
from klgui.evaluation.detection import NEAR, Detection
from klgui.evaluation.finished import OUTDATED, FinishedRun
from klgui.evaluation.methods import PARAMETERS
from klgui.evaluation.results import VIEWS, RunResult
from klgui.evaluation.splits import Plan
from klgui.evaluation.statistics import PairedTest, Tally, comparable, interval, optimism, paired_test


@dataclass(frozen=True, eq=False)
class LeaderboardRow:
    result: RunResult
    title: str  # with the settings that tell it from its namesakes
    why_outdated: Diagnostic | None  # why it no longer matches what is set
    interval: tuple[float, float]  # of balanced accuracy
    accuracy_interval: tuple[float, float]
    best: bool
    test: PairedTest | None  # the best against this one; None for the best and for unpaired runs
    rivals: tuple[tuple[str, PairedTest], ...] = ()  # of the best: the runs that it was chosen over, by name
    optimism: float = 0.0  # what its score owes to that choice

    @property
    def fair_score(self) -> float:
        return self.result.balanced_accuracy - self.optimism

    @cached_property
    def detection(self) -> Detection | None:
        return Detection.of(self.result)

    @property
    def outdated(self) -> str:
        return self.why_outdated.text if self.why_outdated else ""

    @property
    def cautions(self) -> list[Diagnostic]:
        """What has to be said wherever the score is."""
        return score_cautions(self.result)

    @property
    def flag(self) -> str:
        """A few words on why the score cannot be taken as it stands; empty if it can."""
        if self.why_outdated:
            return OUTDATED.get(self.why_outdated.code, "outdated")
        return next((SCORE_CAUTIONS[found.code] for found in self.cautions), "")

    @property
    def mode(self) -> str:
        return "hierarchical" if self.result.description.hierarchical else "flat"

    @cached_property
    def stages(self) -> dict[str, float]:
        """Each stage's balanced accuracy on the samples that truly belong under it. Empty if there is one."""
        forks = self.result.branchings
        names = [f"stage {place + 1}" + f" ({fork.node})" * bool(place) for place, fork in enumerate(forks)]
        if len(names) < 2:
            return {}
        return {name: self.result.stage(place).balanced_accuracy for place, name in enumerate(names)}

    def stage_scores(self, most: int = 8) -> str:
        return listed((f"{name} {score_text(score)}" for name, score in self.stages.items()), most)

    @property
    def name(self) -> str:
        return f"{self.title} (hierarchical)" if self.result.description.hierarchical else self.title

    @property
    def verdict(self) -> str:
        if self.best:
            return "best" if all(test.clear for _, test in self.rivals) else "highest"
        if leaks(self.result) and self.test is None:
            return "may be too high"
        if self.test is None:
            return "not comparable"
        if self.test.too_few:
            return "too few groups to tell"
        if not self.test.clear:
            return "not clearly worse" if self.test.difference >= 0 else "not clearly better"
        return "clearly worse" if self.test.difference > 0 else "clearly better"


def leaderboard(
    runs: Sequence[FinishedRun], labelling: Labelling, plan: Mapping[str, Any]
) -> list[LeaderboardRow]:
    """The one order of the window, the report, the exports and the command line.

    `labelling` and `plan`, from `Experiment.plan`, are what is set now. An empty plan outdates nothing.
    """
    outdated = [run.outdated(labelling, plan) for run in runs]
    current = [run for run, why in zip(runs, outdated, strict=True) if why is None]
    if plan and current and all(leaks(run.result) for run in current):
        # Choosing a split that leaks does not outdate the sound runs.
        outdated = [
            why if leaks(run.result) else run.outdated(labelling, {**plan, "split": run.plan.get("split")})
            for run, why in zip(runs, outdated, strict=True)
        ]
    return leaderboard_rows([run.result for run in runs], outdated)


def leaderboard_rows(
    results: Sequence[RunResult], outdated: Sequence[Diagnostic | None]
) -> list[LeaderboardRow]:
    """The best first. Runs that leak follow the sound ones, and outdated runs come last.

    Only runs with the same tests and truth are ranked by their scores. Those like the latest run lead.
    """
    questions: dict[RunResult, int] = {}
    for result in reversed(results):
        firsts = {number: other for other, number in questions.items()}
        questions[result] = next((n for n, other in firsts.items() if comparable(result, other)), len(firsts))
    why = dict(zip(results, outdated, strict=True))
    rank = {result: (why[result] is not None, leaks(result), questions[result]) for result in results}
    best, *rest = sorted(results, key=lambda result: (rank[result], -result.balanced_accuracy))

    def row_of(result: RunResult, test: PairedTest | None) -> LeaderboardRow:
        intervals = interval(result), interval(result, balanced=False)
        return LeaderboardRow(result, _title(result, results), why[result], *intervals, result is best, test)

    first, others = row_of(best, None), [row_of(result, paired_test(best, result)) for result in rest]
    rivals = [row for row in others if rank[row.result] == rank[best]]
    units = Tally.balanced(best).units
    owed = optimism([replace(Tally.balanced(row.result), units=units) for row in (first, *rivals)])
    return [replace(first, rivals=tuple((r.name, r.test) for r in rivals if r.test), optimism=owed), *others]


def score_text(rate: float) -> str:
    """A score as it is written everywhere: to a tenth of a percent, and 100% only if it is."""
    return f"{min(rate, 0.999) if rate < 1 else rate:.1%}"


def percent(rate: float) -> str:
    """Whole percent, but never rounded to a 0% or 100% that it is not."""
    if 0 < rate < 0.005:
        return "<1%"
    return f"{int(rate * 1000) / 10:g}%" if 0.995 <= rate < 1 else f"{rate:.0%}"


def headline(board: Sequence[LeaderboardRow]) -> tuple[str, str]:
    """The page's sentence, and the line below it."""
    best, score = board[0], f"{score_text(board[0].fair_score)} balanced accuracy"
    if best.detection and not best.detection.has_both and best.result.description.normal:
        return f"{best.name} {catch_words(best.detection)}", "A score needs both good and bad test samples."
    close = [name for name, test in best.rivals if not test.clear]
    beats_chance = best.interval[0] - best.optimism > best.result.chance
    finding = f"{best.name} {'is best, at' if best.rivals else 'reaches'} {score}"
    if best.detection and best.result.description.normal and not best.rivals:
        finding = f"{best.name} {catch_words(best.detection)}"
    if best.rivals and (close or not beats_chance):
        finding = f"No method is clearly best; expect {score}"
    lines = [f"Over all its classes it has {score}."] * (score not in finding)
    lines.append(f"Guessing would give {round(100 * best.result.chance, 1):g}%.")
    if not beats_chance:
        lines.append(f"{best.name} is not clearly better than guessing.")
    elif any(test.too_few for _, test in best.rivals):
        lines.append("There are too few groups to tell the methods apart.")
    elif close:
        others = close[0] if len(close) == 1 else f"{len(close)} of the other runs"
        lines.append(f"{best.name} is not clearly better than {others}.")
    elif best.rivals:
        lines.append(f"It is clearly better than {'the others' if best.rivals[1:] else best.rivals[0][0]}.")
    else:
        lines.append("The 95% interval runs from {} to {}.".format(*map(score_text, best.interval)))
    if best.optimism >= 0.0005:
        lines.append(f"The score allows for its being chosen from {len(best.rivals) + 1} runs.")
    current = [row for row in board[1:] if not row.outdated]
    if not leaks(best.result) and any(leaks(row.result) for row in current):
        lines.append("Runs whose training saw something of their test are ranked below.")
    if any(row.test is None and leaks(row.result) == leaks(best.result) for row in current):
        lines.append("Runs with other tests are listed apart, and are not comparable.")
    return finding + doubt(best.cautions), " ".join(lines)


def catch_words(detection: Detection, threshold: float = 0.0) -> str:
    caught, false_alarms = detection.at(threshold)
    if not detection.is_bad.any():
        return f"raises {percent(false_alarms)} false alarms"
    words = f"catches {percent(caught)} of {detection.bad}"
    return f"{words}, at {percent(false_alarms)} false alarms" if detection.has_both else words


def area_sentence(detection: Detection) -> str:
    text = "AUC {:.3f} (95% interval {:.3f} to {:.3f}).".format(detection.auc, *detection.interval)
    if detection.on_defect is None:
        return text
    return f"{text} The peak lies within {NEAR} pixels of the defect in {percent(detection.on_defect)}."


def detection_sentence(detection: Detection) -> str:
    return f"It {catch_words(detection)}. {area_sentence(detection) if detection.has_both else ''}".strip()


def doubt(cautions: Sequence[Diagnostic]) -> str:
    """To end a finding with: what the score may mean instead."""
    if fields := [f"'{found.field}'" for found in cautions if found.field]:
        return f", which may reflect {listed(fields, 2)} and not the class"
    return ", which may be too high" * bool(cautions)


def comparison_sentence(first: LeaderboardRow, second: LeaderboardRow) -> str:
    test = paired_test(first.result, second.result)
    if test is None:
        return "The two were tested on different splits, so no paired test applies."
    if abs(test.difference) < 0.0005:
        return f"The two score the same ({words_for(test)})."
    ahead = first if test.difference >= 0 else second
    verdict = "is clearly better" if test.clear else "is not clearly better"
    verdict = "there are too few groups to tell if it is better" if test.too_few else verdict
    points = 100 * abs(test.difference)
    return f"{ahead.name} leads by {points:.1f} points, and {verdict} ({words_for(test)})."


def words_for(test: PairedTest) -> str:
    return f"{test.name}, {p_text(test)}"


def p_text(test: PairedTest) -> str:
    return "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"


def plan_sentence(result: RunResult) -> str:
    description = result.description
    if description.test:
        sentence = f"All the data trains, and {description.test.location} tests."
    else:
        sentence = Plan.parse(description.split).sentence
    if result.decisions.count.max() > 1:
        sentence += " Every time step counts by itself."
    return sentence


def _title(result: RunResult, results: Sequence[RunResult]) -> str:
    def facts(run: RunResult) -> dict[str, object]:
        made = run.description
        chosen, split = made.labelling, made.test.location if made.test else made.split
        filters = {field: "/".join(values) for field, values in chosen.where.items()}
        fields = {"class": chosen.class_field, "keeping together": chosen.group_field or "nothing"}
        return {**fields, **filters, **made.settings, "split": split, "seed": made.seed}

    key = (result.title, result.description.hierarchical)
    namesakes = [facts(other) for other in results if (other.title, other.description.hierarchical) == key]
    own = [f"{k} {v}" for k, v in facts(result).items() if any(other.get(k) != v for other in namesakes)]
    return f"{result.title} · {listed(own, 3)}" if own else result.title


def tuned_sentences(result: RunResult, stage: int | None = None) -> list[str]:
    choices = result.chosen(stage)
    titles = {parameter.key: parameter.title for parameter in PARAMETERS}
    sentences = []
    for key in dict.fromkeys(key for chosen in choices for key in chosen if key != VIEWS):
        values = [chosen[key] for chosen in choices if key in chosen]
        counts = Counter(f"{value:.3g}" if isinstance(value, float) else str(value) for value in values)
        usual, times = counts.most_common(1)[0]
        if len(counts) > 1 and all(isinstance(value, int | float) for value in values):
            usual = f"{min(values):.3g} to {max(values):.3g}, most often {usual}"
        elif len(counts) > 1:
            usual = f"{usual} in {times} of {len(values)} fits"
        sentences.append(f"{titles.get(key, key.capitalize())}: {usual}.")
    return sentences
