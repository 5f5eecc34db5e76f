"""klgui's kernels against their usual peers, side by side: ratio, quality and peak memory.

python benchmarks/speed.py COIL-100 [JOB ...]     jobs: fit matching chi2 js emd
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.mixture import GaussianMixture

from klgui.classifiers.pairwise import fit_transformer
from klgui.core import parallel
from klgui.core.parameters import Value
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.densities.em import fit_mixture, log_density
from klgui.densities.encoder import Training
from klgui.densities.histogram import shares
from klgui.densities.scaling import IMAGE_FLOOR
from klgui.evaluation.custom import recipe_for
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.features.loading import open_data


def timed(job: Callable[[], Any], repeats: int = 1) -> tuple[Any, float]:
    best = float("inf")
    for _ in range(repeats):
        started = time.perf_counter()
        result = job()
        best = min(best, time.perf_counter() - started)
    return result, best


def peak(job: Callable[[], Any]) -> str:
    tracemalloc.start()
    job()
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{size / 2**20:.0f} MB"


def report(job: str, ours: float, theirs: float, quality: str, memory: str) -> None:
    print(
        f"{job}: {theirs / ours:.2f}x ({ours:.3f} s against {theirs:.3f} s); {quality}; peak {memory}",
        flush=True,
    )


def densities(
    dataset: Dataset, count: int, **settings: Value
) -> tuple[Callable[..., np.ndarray], np.ndarray]:
    """The engine's own matrix function for those settings, and the densities of `count` images."""
    batch = Batch.of([sample.content for sample in dataset.samples], remember=False).spread(count)
    training = Training(batch, dataset.targets[batch.indices], 0)
    reader = fit_transformer(recipe_for(dataset, settings)[0], "sample-class", training, Progress())
    # A copy, so that no half of a symmetric matrix is saved: the peers compute all of it.
    return lambda p: reader.comparison.between(p, p.copy(), Progress()), reader.reference


def fit(grey: Dataset, colour: Dataset) -> None:
    extractor = Extractor.of(grey, {"features": "dct"})
    bags = Batch.of_dataset(grey).spread(60).map(extractor.bag, Progress())

    def peer(bag: np.ndarray) -> GaussianMixture:
        model = GaussianMixture(16, covariance_type="diag", reg_covar=IMAGE_FLOOR, random_state=0)
        return model.fit(bag.astype(float))

    def own(bag: np.ndarray) -> np.ndarray:
        return fit_mixture(bag, 16, IMAGE_FLOOR, 0)

    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        (ours, our_time), (theirs, their_time) = (
            timed(lambda: list(map(own, bags)), 3),
            timed(lambda: list(map(peer, bags))),
        )
    gap = np.mean(
        [
            log_density(a, x.astype(float)).mean() - b.score(x)
            for a, b, x in zip(ours, theirs, bags, strict=True)
        ]
    )
    memory = f"{peak(lambda: own(bags[0]))} against {peak(lambda: peer(bags[0]))}"
    report("mixture fit, one thread", our_time, their_time, f"{gap:+.3f} nats a window", memory)


def matching(grey: Dataset, colour: Dataset) -> None:
    matrix, mixtures = densities(grey, 300, density="mixture")
    mixtures = np.tile(mixtures, (4, 1, 1))
    _, ours = timed(lambda: matrix(mixtures), 3)
    operations = (len(mixtures) * mixtures.shape[1]) ** 2 * mixtures.shape[2]
    square = np.ones((round(operations ** (1 / 3)),) * 2, np.float32)
    _, theirs = timed(lambda: square @ square, 3)
    report(
        "matching, against a square float32 product",
        ours,
        theirs,
        "same operation count",
        peak(lambda: matrix(mixtures)),
    )


def against(
    name: str, matrix: Callable[..., np.ndarray], counts: np.ndarray, peer: Callable[[], np.ndarray]
) -> None:
    (ours, our_time), (theirs, their_time) = timed(lambda: matrix(counts), 3), timed(peer, 3)
    quality = f"largest difference {np.nanmax(np.abs(ours - theirs)):.1e}"
    report(name, our_time, their_time, quality, f"{peak(lambda: matrix(counts))} against {peak(peer)}")


def chi2(grey: Dataset, colour: Dataset) -> None:
    matrix, counts = densities(colour, 800, density="joint-histogram", measure="chi2")
    p = shares(counts)
    against("chi-square, joint colour histograms", matrix, counts, lambda: -additive_chi2_kernel(p, p))


def _channels(counts: np.ndarray) -> list[np.ndarray]:
    return [shares(part.astype(float)) for part in np.split(counts, 3, axis=1)]


def js(grey: Dataset, colour: Dataset) -> None:
    matrix, counts = densities(colour, 1200, density="histogram", measure="js")
    parts = _channels(counts)
    against(
        "Jensen-Shannon",
        matrix,
        counts,
        lambda: sum(cdist(p, p, "jensenshannon") ** 2 for p in parts) / np.log(2),
    )


def emd(grey: Dataset, colour: Dataset) -> None:
    matrix, counts = densities(colour, 2400, density="histogram", measure="emd")
    sums = np.hstack([p.cumsum(1) / p.shape[1] for p in _channels(counts)])
    against("earth mover's", matrix, counts, lambda: cdist(sums, sums, "cityblock"))


def main(location: str, *names: str) -> None:
    jobs = {job.__name__: job for job in (fit, matching, chi2, js, emd)}
    grey, colour = (
        open_data(DataSource(location, settings={"colour": c}), Progress()) for c in ("grey", "colour")
    )
    print(f"{parallel.job_count()} cores")
    for name in names or jobs:
        jobs[name](grey, colour)


if __name__ == "__main__":
    main(*sys.argv[1:])
