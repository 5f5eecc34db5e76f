"""How often the 95% interval holds the truth, and how often the paired test finds a difference.

python benchmarks/intervals.py [--draws 1000] [--method emd] [--plan holdout:0.3x10]

Each draw simulates new data and trains anew in every split of klgui's own plan. The truth is the mean score
over all draws, which is chance where there is no signal. The classifier is the nearest class mean, or with
--method one of klgui's, on fewer cases. Two runs on independent measurements are equally good, unless one
has more signal.
"""

import argparse
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy import stats

from klgui.core import cache
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource, Dimension, Observations, Sample
from klgui.data.labelling import Labelling
from klgui.data.plan import ImportPlan
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.results import RunResult
from klgui.evaluation.run import run
from klgui.evaluation.statistics import Tally, interval, optimism, paired_test, sign_flip

SIGNALS = (0.0, 1.0, 2.5)  # the distance between two classes' means, in standard deviations
LEADS = (2, 3)  # of a better method, in about so many standard errors of the difference
DIMENSIONS, SHARED = 5, 0.6  # a group's samples share this much of their noise


@dataclass(frozen=True)
class Case:
    size: int
    classes: str  # "balanced": two alike. "rare": four alike, and a hard one of a twentieth of the samples.
    groups: str  # "plain"; "nested": about 20 groups of one class each; "crossed": 10 of all classes
    method: str = ""
    plan: str | None = None

    @cached_property
    def targets(self) -> np.ndarray:
        rare = max(self.size // 20, 4)
        sizes = [self.size // 2] * 2 if self.classes == "balanced" else [(self.size - rare) // 4] * 4 + [rare]
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def owners(self) -> np.ndarray:
        places = np.arange(len(self.targets))
        if self.groups != "nested":
            return places % 10 if self.groups == "crossed" else places
        counts = np.maximum(20 * np.bincount(self.targets) // self.size, 2)
        return np.unique(20 * self.targets + places % counts[self.targets], return_inverse=True)[1]

    def values(self, signal: float, random: np.random.Generator) -> np.ndarray:
        means = np.eye(DIMENSIONS) * signal / np.sqrt(2)
        means[4] = (means[0] + means[4]) / 2
        shared = 0.0 if self.groups == "plain" else SHARED
        offsets, noise = random.normal(size=(2, len(self.targets), DIMENSIONS))
        return means[self.targets] + shared * offsets[self.owners] + np.sqrt(1 - shared**2) * noise

    def run(self, values: np.ndarray, method: str) -> RunResult:
        rows = values[:, None] + np.linspace(-1, 1, 8)[:, None]
        samples = tuple(
            Sample(str(place), Observations(bag), {"class": str(target), "group": str(owner)})
            for place, (bag, target, owner) in enumerate(zip(rows, self.targets, self.owners, strict=True))
        )
        plan = ImportPlan(DataSource("simulated"), measured=tuple(map(Dimension, "abcde")))
        labelling = Labelling("class", "" if self.groups == "plain" else "group")
        dataset = Dataset(name="simulated", kind="table", samples=samples, plan=plan)
        dataset = dataset.with_default_labelling(labelling)
        (planned,) = Experiment([method], split=self.plan).runs(dataset)
        return replace(run(planned.description, dataset, Progress()), data_digest="")

    @cached_property
    def template(self) -> RunResult:
        return self.run(self.values(0.0, np.random.default_rng(0)), "js")

    def draw(self, signal: float, random: np.random.Generator) -> RunResult:
        values = self.values(signal, random)
        if self.method:
            return self.run(values, self.method)
        answers = []
        for split in self.template.splits:
            members = np.eye(self.targets.max() + 1)[self.targets[split.train]]
            means = members.T @ values[split.train] / members.sum(0)[:, None]
            answers.append((values[split.test] @ means.T - (means**2).sum(1) / 2).argmax(1))
        made = replace(self.template.decisions, predicted=np.concatenate(answers))
        return replace(self.template, decisions=made)


def binomial_width(result: RunResult) -> float:
    """Wilson's, on Kish's effective number of samples."""
    count, rate = 1 / np.sum(Tally.balanced(result).weights ** 2), result.balanced_accuracy
    return 2 * 1.96 * np.sqrt(rate * (1 - rate) * count + 1.96**2 / 4) / (count + 1.96**2)


def corrected_t_is_clear(first: RunResult, second: RunResult) -> bool:
    """The test of klgui 0.1.0: both the plain sign flips and Nadeau and Bengio's t on the splits."""
    if sign_flip(Tally.balanced(first).shares - Tally.balanced(second).shares) >= 0.05:
        return False
    made, count = first.decisions, len(first.splits)
    gained = (made.truth == made.predicted) * 1.0 - (made.truth == second.decisions.predicted)
    gaps = count * np.bincount(made.split, gained / np.bincount(made.truth)[made.truth]) / len(first.classes)
    error = np.sqrt((1 / count + len(made.split) / sum(first.train_sizes)) * gaps.var(ddof=1))
    return count == 1 or abs(gaps.mean()) > stats.t.ppf(0.975, count - 1) * error


def measure(case: Case, draws: int, seed: int) -> str:
    random, covered, widths, alarms = np.random.default_rng(seed), [], [], []
    for signal in SIGNALS:
        results = [case.draw(signal, random) for _ in range(draws)]
        scores, (low, high) = [r.balanced_accuracy for r in results], np.array([*map(interval, results)]).T
        truth = np.mean(scores) if signal else results[0].chance
        covered.append(np.mean((low <= truth) & (truth <= high)))
        widths.append(np.mean(high - low) / np.mean([*map(binomial_width, results)]))
        alarms.append(
            np.mean([paired_test(*two).clear for two in zip(results, np.roll(results, 1), strict=True)])
        )
        if signal == SIGNALS[1]:
            weaker, spread = results, np.std(scores)
        elif not signal:  # the best of five equally useless methods
            fives = [[*map(Tally.balanced, results[n : n + 5])] for n in range(0, min(draws, 500) - 4, 5)]
            best = np.array([max(tally.shares.sum() for tally in five) for five in fives]) - truth
            excess = best.mean(), (best - [*map(optimism, fives)]).mean()
    slope = (np.mean(scores) - np.mean([r.balanced_accuracy for r in weaker])) / (SIGNALS[2] - SIGNALS[1])
    power = []
    for lead in LEADS:
        signal = SIGNALS[1] + lead * np.sqrt(2) * spread / slope
        pairs = [(case.draw(signal, random), other) for other in weaker[: draws // 4]]
        found = np.mean([(paired_test(*two).clear, corrected_t_is_clear(*two)) for two in pairs], axis=0)
        power.append("{:.0f} ({:.0f})".format(*100 * found))
    cells = [case.size, case.classes, case.groups, " / ".join(f"{100 * c:.1f}" for c in covered)]
    cells += [f"{max(widths):.2f}" * (case.groups == "plain"), f"{100 * max(alarms):.1f}"]
    cells += [
        " / ".join(power),
        "{:+z.1f} ({:+z.1f})".format(*100 * np.array(excess[::-1])),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--method", default="")
    parser.add_argument("--plan")
    given = parser.parse_args()
    cache.set_enabled(False)
    cases = product(
        (40, 200, 2000), ("balanced", "rare"), ("plain",) if given.plan else ("plain", "nested", "crossed")
    )
    few = ((40, "balanced", "plain"), (200, "rare", "plain"), (200, "balanced", "nested"))
    print("| Samples | Classes | Groups | Coverage | Width | False alarms | Power | Best of five |")
    print("|---" * 8 + "|")
    for case in few if given.method else cases:
        print(measure(Case(*case, given.method, given.plan), given.draws, given.seed), flush=True)


if __name__ == "__main__":
    main()
