"""Finding wrong labels, choosing what to label, and the cost of an update.

    python benchmarks/labelling.py DATA [--pretrained dinov2-small] [--seeds 5]

DATA is fully labelled, and its labels stand in for the user's answers.
"""

import argparse
import time

import numpy as np

from klgui.core import cache
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.data.relabelling import relabelled
from klgui.features.loading import open_data
from klgui.review.findings import Review, review
from klgui.review.likeness import Likeness

MORE, BATCH = 50, 10


def reviewed(data: Dataset, likeness: Likeness, targets: np.ndarray) -> Review:
    """With these classes, and no label at -1."""
    names = [*data.classes, ""]
    labelling = relabelled(data, {index: names[target] for index, target in enumerate(targets)})
    return review(data.with_labelling(labelling), likeness, Progress())


def wrong_labels(data: Dataset, likeness: Likeness, random: np.random.Generator) -> float:
    """The share of 5% wrong labels that are among that many top suspects."""
    targets, count = data.targets.copy(), len(data.classes)
    wrong = random.choice(len(targets), len(targets) // 20, replace=False)
    targets[wrong] = (targets[wrong] + random.integers(1, count, len(wrong))) % count
    return float(np.isin(wrong, reviewed(data, likeness, targets).suspects[: len(wrong)]).mean())


def more_labels(data: Dataset, likeness: Likeness, random: np.random.Generator) -> list[float]:
    """Errors after 50 more labels: random, suggested at once, suggested in batches. Then the sure guesses."""
    start = np.full(len(data.samples), -1)
    for target in range(len(data.classes)):
        start[random.choice(np.flatnonzero(data.targets == target), 2, replace=False)] = target
    errors = []
    for batch in (0, MORE, BATCH):
        targets = start.copy()
        for _ in range(MORE // (batch or MORE)):
            offered = reviewed(data, likeness, targets).suggestions
            chosen = offered[:batch] if batch else random.choice(np.sort(offered), MORE, replace=False)
            targets[chosen] = data.targets[chosen]
        found = reviewed(data, likeness, targets)
        missed = found.guesses != data.targets
        errors.append(missed[found.suggestions].sum())
    return [*errors, len(found.sure()), missed[found.sure()].sum()]


def update_seconds(data: Dataset, likeness: Likeness, share: float) -> float:
    """The median of five, with that share of the samples labelled."""
    times = []
    for seed in range(5):
        hidden = np.random.default_rng(seed).random(len(data.samples)) >= share
        started = time.perf_counter()
        reviewed(data, likeness, np.where(hidden, -1, data.targets))
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data")
    parser.add_argument("--pretrained")
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    settings = {"pretrained": given.pretrained} if given.pretrained else {}
    cache.set_enabled(False)
    data = open_data(DataSource(given.data), Progress())
    started = time.perf_counter()
    likeness = Likeness.of(data, settings, 0, Progress())
    review(data, likeness, Progress())
    first = time.perf_counter() - started
    for share in (0.1, 0.2, 1.0):
        seconds = update_seconds(data, likeness, share)
        print(f"Update with {share:.0%} labelled: {seconds:.2f} s, 1/{first / seconds:.0f} of {first:.1f} s")
    seeds = range(given.seeds)
    found = [wrong_labels(data, likeness, np.random.default_rng(seed)) for seed in seeds]
    print(f"Wrong labels among the top suspects: {np.mean(found):.1%} (least {min(found):.1%})")
    counts = np.mean([more_labels(data, likeness, np.random.default_rng(seed)) for seed in seeds], axis=0)
    print("Errors after 50 more: {:.1f} random, {:.1f} at once, {:.1f} in tens".format(*counts))
    print("Then above 95%: {:.0f} guesses, {:.1f} of them wrong".format(*counts[3:]), flush=True)


if __name__ == "__main__":
    main()
