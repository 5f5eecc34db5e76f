"""`auto` against its own ingredients on training parts of given sizes, and how far its confidence holds.

python benchmarks/ingredients.py DATA SIZES [SIZES ...] [--draws N] [--hierarchical] [--alone]

SIZES gives the training samples of each class in the data's order, as 300,0,0,10, or one number for all.
Up to 100 other samples of each such class are tested. Scores are balanced accuracies in %.
"""

import argparse

import numpy as np

from klgui.classifiers.leave_one_out import balancing
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.description import RunDescription
from klgui.evaluation.run import Trial
from klgui.evaluation.splits import Split
from klgui.features.loading import open_data

INGREDIENTS = ("emd", "emd-svm", "gauss-svm")


def drawn(dataset: Dataset, sizes: np.ndarray, seed: int) -> Split:
    random = np.random.default_rng(seed)
    shuffled = [
        (random.permutation(np.flatnonzero(dataset.targets == c)), n) for c, n in enumerate(sizes) if n
    ]
    train = np.concatenate([rows[:size] for rows, size in shuffled])
    return Split(
        np.sort(train), np.sort(np.concatenate([rows[size : size + 100] for rows, size in shuffled]))
    )


def scored(dataset: Dataset, method: str, splits: list[Split], hierarchical: bool) -> str:
    description = RunDescription(dataset.source, dataset.labelling, method, hierarchical=hierarchical)
    trial = Trial.of(description, dataset, Progress(), splits)
    made = [trial.predict(trial.fit(n, Progress()), n, Progress()) for n in range(len(splits))]
    truth = dataset.targets[np.concatenate([split.test for split in splits])]
    right, weights = np.concatenate([one.labels for one in made]) == truth, balancing(truth)
    text = f"{method} {100 * np.average(right, weights=weights):.1f}"
    if method != "auto":
        return text
    sure = np.concatenate([one.scores[np.arange(len(one.labels)), one.labels] for one in made]) > 0.9
    held = (
        f", {100 * np.average(right[sure], weights=weights[sure]):.0f}% of them right" if sure.any() else ""
    )
    return f"{text} ({100 * np.average(sure, weights=weights):.0f}% of answers above 90%{held})"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data")
    parser.add_argument("sizes", nargs="+")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--hierarchical", action="store_true")
    parser.add_argument("--alone", action="store_true", help="only auto")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="an import setting")
    arguments = parser.parse_args()
    settings = dict(item.split("=", 1) for item in arguments.set)
    dataset = open_data(DataSource(arguments.data, settings=settings), Progress())
    print(", ".join(dataset.classes))
    for text in arguments.sizes:
        sizes = np.broadcast_to(np.array(text.split(","), int), len(dataset.classes))
        splits = [drawn(dataset, sizes, seed) for seed in range(arguments.draws)]
        methods = ("auto",) if arguments.alone else ("auto", *INGREDIENTS)
        print(
            f"{text}:",
            "; ".join(scored(dataset, m, splits, arguments.hierarchical) for m in methods),
            flush=True,
        )


if __name__ == "__main__":
    main()
