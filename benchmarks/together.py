"""Finding pairs against known groups, beside a fixed rule in metres; and how its time grows.

python benchmarks/together.py ETH-UCY

Each scene's folder holds obsmat.txt and groups.txt. Every two members of a group count as a pair.
"Alone" is the same scene with one member left of each group, where every pair found is a false one.
"""

import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.exploration.together.companions import find_company, pairs_in
from klgui.exploration.together.scenes import id_of, scenes_of
from klgui.features.loading import open_data


def tracks(path: Path) -> Dataset:
    return open_data(DataSource(str(path), settings={"kind": "tracks"}), Progress(), need_classes=False)


def found(dataset: Dataset) -> list[tuple[int, int]]:
    return pairs_in(find_company(dataset, 0, Progress()).groups())


def by_rule(dataset: Dataset) -> list[tuple[int, int]]:
    """Median distance under 1.5 m and velocity difference under 0.4 m/s, for 70% of the longer track."""
    rows, kept = scenes_of(dataset)[0].rows(dataset, 0.4), []
    own = [np.flatnonzero(rows.owner == index) for index in range(len(dataset.samples))]
    for a, b in combinations(range(len(own)), 2):
        _, first, second = np.intersect1d(rows.tick[own[a]], rows.tick[own[b]], return_indices=True)
        if len(first) > 0.7 * max(len(own[a]), len(own[b])):
            gaps = (
                values[own[a][first]] - values[own[b][second]]
                for values in (rows.position, rows.velocity / 0.4)
            )
            kept += [(a, b)] * all(np.median(np.linalg.norm(list(gaps), axis=2), axis=1) < (1.5, 0.4))
    return kept


def main(folder: Path) -> None:
    print("| Scene | F1 | Fixed rule | Alone: pairs found |\n|---|---|---|---|")
    for scene in sorted(path.parent for path in folder.glob("*/obsmat.txt")):
        groups = [line.split() for line in (scene / "groups.txt").read_text().splitlines()]
        truth = {frozenset(pair) for group in groups for pair in combinations(set(group), 2)}
        dataset, scores = tracks(scene / "obsmat.txt"), []
        for pairs in (found(dataset), by_rule(dataset)):
            named = {frozenset(id_of(dataset, index) for index in pair) for pair in pairs}
            scores.append(2 * len(named & truth) / (len(named) + len(truth)))
        alone = dataset.with_labelling(dataset.labelling.with_excluded(max(pair, key=int) for pair in truth))
        print(f"| {scene.name} | {scores[0]:.3f} | {scores[1]:.3f} | {len(found(alone))} |", flush=True)
    rows, seconds = np.loadtxt(scene / "obsmat.txt"), []
    later = np.array([rows[:, 0].max() // 10 * 10 + 10, rows[:, 1].max(), *[0] * 6])
    for times in (3, 30):
        with tempfile.TemporaryDirectory() as home:
            np.savetxt(path := Path(home, "obsmat.txt"), np.vstack([rows + n * later for n in range(times)]))
            dataset, started = tracks(path), time.process_time()
            found(dataset)
            seconds.append(time.process_time() - started)
    print(f"Ten times the recording takes {seconds[1] / seconds[0]:.1f} times the processor time.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
