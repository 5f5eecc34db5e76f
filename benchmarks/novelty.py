"""How often a class that was never taught is called "none of these", and how often a taught one is.

    python benchmarks/novelty.py DATA [DATA ...] [--method auto] [--seed 0] [--classes 10] [--each 60]

Some classes are drawn, and some samples of each. Every class is left out in turn. Half of the others'
samples train, with groups and look-alikes kept on one side, and the other half gives the false alarms.
"""

import argparse
import dataclasses
from collections.abc import Iterator

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.description import RunDescription
from klgui.evaluation.splits import default_plan
from klgui.features.loading import open_data
from klgui.models.prediction import predict_samples
from klgui.models.training import ModelBundle, train

LEAST = 10  # samples of a class


def part_of(data: Dataset, rows: np.ndarray) -> Dataset:
    part = dataclasses.replace(data, samples=tuple(data.samples[row] for row in rows), source_digest="")
    return part.with_labelling(data.labelling)


def drawn(data: Dataset, classes: int, each: int, random: np.random.Generator) -> Dataset:
    large = np.flatnonzero(np.bincount(data.targets[data.targets >= 0]) >= LEAST)
    members = (np.flatnonzero(data.targets == target) for target in random.permutation(large)[:classes])
    return part_of(data, np.sort(np.concatenate([random.permutation(rows)[:each] for rows in members])))


def turns(data: Dataset, method: str, seed: int) -> Iterator[tuple[ModelBundle, Dataset, np.ndarray]]:
    """A model, new samples, and which of those are of the class left out."""
    split = dataclasses.replace(default_plan(data, seed), count=2).split(data, seed)[0]
    for target in range(len(data.classes)):
        taught = part_of(data, split.train[data.targets[split.train] != target])
        description = RunDescription(data.source, taught.labelling, method, {}, seed=seed)
        new = np.union1d(split.test, np.flatnonzero(data.targets == target))
        yield train(description, taught, Progress()), part_of(data, new), data.targets[new] == target


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", nargs="+")
    parser.add_argument("--method", default="auto")
    for name, default in (("--seed", 0), ("--classes", 10), ("--each", 60)):
        parser.add_argument(name, type=int, default=default)
    given = parser.parse_args()
    for location in given.data:
        random = np.random.default_rng(given.seed)
        data = drawn(open_data(DataSource(location), Progress()), given.classes, given.each, random)
        shares = []
        for model, new, foreign in turns(data, given.method, given.seed):
            flagged = predict_samples(model, new, Progress()).doubted
            shares.append((flagged[foreign].mean(), flagged[~foreign].mean()))
        caught, alarms = np.mean(shares, axis=0)
        print(
            f"{data.name}: {caught:.1%} caught (the hardest class {min(shares)[0]:.1%}), "
            f"{alarms:.1%} false alarms, of {len(data.samples)} samples in {len(shares)} classes",
            flush=True,
        )


if __name__ == "__main__":
    main()
