"""How often the flag "far from the training data" is raised, rightly and wrongly.

    python benchmarks/novelty.py DATA [OTHER ...]

A random half of DATA trains. Its other half should not be flagged; each OTHER should, as should tracks
that are made three times as large.
"""

import sys

import numpy as np
from msgspec import structs

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource, Motion
from klgui.features.batch import Batch
from klgui.features.loading import open_data
from klgui.models.novelty import NoveltyDetector


def main(location: str, *others: str) -> None:
    dataset = open_data(DataSource(location), Progress())
    batch = Batch.of_dataset(dataset)
    train, held_out = np.array_split(np.random.default_rng(0).permutation(len(batch)), 2)
    detector = NoveltyDetector.fit(dataset, {}, batch.at(np.sort(train)), Progress())
    tests = {"held out": batch.at(held_out)}
    if isinstance(batch.contents[0], Motion):
        tracks = (batch.contents[index] for index in held_out)
        tests["three times as large"] = Batch.of(
            [structs.replace(t, position=3 * t.position) for t in tracks]
        )
    tests |= {other: Batch.of_dataset(open_data(DataSource(other), Progress())) for other in others}
    for name, samples in tests.items():
        far = detector.novelty_score(detector.profiles_of(samples.spread(400), Progress())) > 1
        print(f"{name}: {far.mean():.1%} of {len(far)} flagged")


if __name__ == "__main__":
    main(*sys.argv[1:])
