"""Clusters against the true classes, beside k-means on standardised summary numbers; and on null data.

python benchmarks/discover.py DATA [--window SECONDS]   the adjusted Rand index, with the number given
python benchmarks/discover.py null                      false clusters and false p-values, on simulated data
"""

import argparse
from collections.abc import Iterator

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource, Dimension, Observations, Sample
from klgui.data.labelling import Labelling
from klgui.data.plan import ImportPlan
from klgui.exploration.statistics_table import statistics_table
from klgui.features.loading import open_data
from klgui.features.summaries import SampleTable, sample_numbers
from klgui.review.kinds import Kinds, Terrain


def real(dataset: Dataset) -> None:
    terrain, count = Terrain.of(dataset, {}, 0, Progress()), len(dataset.classes)
    found = {"klgui": Kinds.of(terrain, count, 0, Progress()).places}
    peers = {
        "k-means": SampleTable.of(dataset, {}, Progress()).values,
        "with spreads": sample_numbers(dataset, {}, Progress())[1],
    }
    for name, values in peers.items():
        scaled = np.nan_to_num((values - np.nanmean(values, 0)) / (np.nanstd(values, 0) + 1e-12))
        found[name] = KMeans(count, n_init=10, random_state=0).fit_predict(scaled[terrain.members])
    truth, free = dataset.targets[terrain.members], Kinds.of(terrain, None, 0, Progress())
    scores = (
        f"{name} {adjusted_rand_score(truth[truth >= 0], own[truth >= 0]):.2f}" for name, own in found.items()
    )
    print(f"{dataset.name}: {', '.join(scores)}. Left free, it finds {free.count if free.clear else 'none'}.")


def table(bags: np.ndarray, classes: np.ndarray, groups: np.ndarray | None = None) -> Dataset:
    samples = tuple(
        Sample(
            str(n),
            Observations(bag),
            {"class": str(classes[n]), "group": str(n if groups is None else groups[n])},
        )
        for n, bag in enumerate(bags)
    )
    plan = ImportPlan(
        DataSource("simulated"), "table", measured=tuple(Dimension(f"d{n}") for n in range(bags.shape[2]))
    )
    labelling = Labelling("class", "" if groups is None else "group")
    return Dataset(name="simulated", kind="table", samples=samples, plan=plan).with_default_labelling(
        labelling
    )


def shapeless(random: np.random.Generator) -> Iterator[np.ndarray]:
    for size in (30, 100, 400):
        for width in (1, 2, 8):
            for draw in (random.normal, random.uniform, random.lognormal):
                for rows, noise in ((1, 0), (30, 0.3), (30, 3)):
                    yield draw(size=(size, 1, width)) + noise * random.normal(size=(size, rows, width))


def null(draws: int) -> None:
    random = np.random.default_rng(0)
    terrains = (Terrain.of(table(bags, np.zeros(len(bags))), {}, 0, Progress()) for bags in shapeless(random))
    clear = [Kinds.of(terrain, None, 0, Progress()).clear for terrain in terrains]
    print(f"Clear clusters in {sum(clear)} of {len(clear)} sets without any.", flush=True)
    places = np.arange(60)
    designs = {
        "plain": (places % 3, places),
        "nested": (places // 20, places // 4),
        "crossed": (places % 3, places // 6),
    }
    for name, (classes, groups) in designs.items():
        hits = 0
        for seed in range(draws):
            bags = random.normal(size=(60, 1, 5))[groups] + random.lognormal(size=(60, 10, 5))
            rows = statistics_table(table(bags, classes, groups), {}, Progress(), 199, seed).rows
            hits += any(own.p_adjusted < 0.05 for row in rows for own in (row, *row.pairs))
        print(f"{name}: {hits / draws:.1%} of {draws} tables hold a corrected p under 0.05.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data")
    parser.add_argument("--window", type=float)
    parser.add_argument("--draws", type=int, default=500)
    given = parser.parse_args()
    if given.data == "null":
        null(given.draws)
    else:
        real(
            open_data(
                DataSource(given.data, settings={"window": given.window} if given.window else {}), Progress()
            )
        )
