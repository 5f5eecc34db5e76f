"""How often the paired test calls two equally good methods different, on simulated data.

python benchmarks/false_alarms.py [--draws 200]

Each sample has two dimensions that tell its class equally well. One method sees the first and the other the
second, so by symmetry neither is better. With groups, samples share most of their noise.
"""

import argparse

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource, Dimension, Observations, Sample
from klgui.data.labelling import Labelling
from klgui.data.plan import ImportPlan
from klgui.evaluation.description import RunDescription
from klgui.evaluation.run import run
from klgui.evaluation.statistics import paired_test

SIZES = {"equal": (60, 60), "10:1": (200, 20)}
PLANS = (("holdout:0.5x1", 1), ("kfold:2", 1), ("kfold:5", 1), ("holdout:0.3x4", 1), ("grouped:5", 4))


def simulated(sizes: tuple[int, int], per_group: int, gaps: tuple[float, float], seed: int) -> Dataset:
    random, samples = np.random.default_rng(seed), []
    for label, size in enumerate(sizes):
        for group in range(size // per_group):
            centre = random.normal(label * np.array(gaps), 1.0)
            for _ in range(per_group):
                fields = {"class": str(label), "group": f"{label}-{group}"}
                samples.append(
                    Sample(str(len(samples)), Observations(random.normal(centre, 1, (12, 2))), fields)
                )
    dataset = Dataset(
        name="simulated",
        kind="table",
        samples=tuple(samples),
        plan=ImportPlan(DataSource("simulated"), measured=(Dimension("u"), Dimension("v"))),
    )
    return dataset.with_default_labelling(Labelling("class", "group" if per_group > 1 else ""))


def called_different(dataset: Dataset, split: str) -> bool:
    first, second = (
        run(
            RunDescription(dataset.source, dataset.labelling, "emd", {"dimensions": name}, split=split),
            dataset,
            Progress(),
        )
        for name in "uv"
    )
    test = paired_test(first, second)
    return bool(test and test.clear)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    draws = parser.parse_args().draws
    print("| Classes | Plan | Equally good | One far better |\n|---|---|---|---|")
    for name, sizes in SIZES.items():
        for split, per_group in PLANS:
            rates = [
                np.mean(
                    [
                        called_different(simulated(sizes, per_group, gaps, seed), split)
                        for seed in range(count)
                    ]
                )
                for gaps, count in (((1.5, 1.5), draws), ((3.5, 0.5), draws // 10))
            ]
            print(f"| {name} | `{split}` | {rates[0]:.1%} | {rates[1]:.0%} |", flush=True)


if __name__ == "__main__":
    main()
