"""A short trial of a method's views on a few samples, for what each step costs on this data and machine.

Only times and sizes come of it, so it may look at samples that a run will test.
"""

from __future__ import annotations

import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np

from klgui.classifiers.fusion import suits
from klgui.classifiers.recipe import Recipe
from klgui.core.cache import digest
from klgui.core.parallel import in_this_thread, single_threaded_blas
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.encoder import Training
from klgui.features.batch import Batch, evenly
from klgui.measures.comparison import Comparison

T = TypeVar("T")

_IMAGES = 8
_LEAST_BAGS, _MOST_BAGS, _ROWS = 8, 400, 20_000  # of other data, as many samples as have about these rows
_ENOUGH = 0.03  # seconds; some systems count a thread's time in steps of half that
_MOST_REMEMBERED = 64
_KERNEL_SECONDS = 0.00026  # of `slowness`'s job, on the core that classifiers state their times for


@dataclass(frozen=True)
class Rates:
    """Of one view, in seconds on one core. The defaults only serve to share out a progress bar."""

    once: float = 0.0  # on a sample, for all splits
    each: float = 2e-4  # on a sample, in each split
    pair: float = 2e-7
    fit: float = 0.0  # of the encoder, on `samples`
    samples: int = 1
    rows: float = 100.0  # of a bag
    row_bytes: int = 4096  # of a density
    comparison: Comparison | None = None  # where its densities and divergences serve every split

    @classmethod
    def usual(cls, view: Recipe) -> Rates:
        if not view.extractor.on_images:
            return cls()
        return cls(each=1e-3) if view.density.learned_on_images else cls(2e-3, 0.0, 1e-6)


_remembered: OrderedDict[str, tuple[Rates | None, ...]] = OrderedDict()


def known_rates(views: tuple[Recipe, ...], dataset: Dataset, seed: int) -> tuple[Rates | None, ...] | None:
    return _remembered.get(digest(dataset.digest, views, seed))


def measured_rates(
    views: tuple[Recipe, ...], dataset: Dataset, seed: int, progress: Progress
) -> tuple[Rates | None, ...]:
    """None for a view that the bags are too short for."""
    if (known := known_rates(views, dataset, seed)) is not None:
        return known
    quiet, used = progress.silent(), np.flatnonzero(dataset.targets >= 0)
    if len(used) < _LEAST_BAGS:  # in a review, hardly any may have a label
        used = np.flatnonzero([not sample.excluded for sample in dataset.samples])
    contents = [sample.content for sample in dataset.samples]
    # Nothing is known under a new key. Images get none, which keeps the trial out of the disk's cache.
    key = None if dataset.kind == "images" else digest("trial", time.time_ns())
    batch = Batch(contents, used, used, key)
    with in_this_thread():
        rows = np.mean(replace(batch, key=None).spread(_IMAGES).map_bags(views[0].extractor, len, quiet))
        count = np.clip(min(_ROWS // max(int(rows), 1), len(used) // 4), _LEAST_BAGS, _MOST_BAGS)
        some = Training.of(dataset, batch.spread(_IMAGES if key is None else int(count)), seed)
        found = tuple(
            _measured(view, some, quiet) if suits(view, replace(batch, key=None), quiet) else None
            for view in progress.each(views)
        )
    _remembered[digest(dataset.digest, views, seed)] = found
    if len(_remembered) > _MOST_REMEMBERED:
        _remembered.popitem(last=False)
    return found


def _measured(view: Recipe, some: Training, progress: Progress) -> Rates:
    batch, count = some.batch, len(some.batch)
    first, lengths = _timed(batch.map_bags, view.extractor, len, progress)
    rows = max(float(np.mean(lengths)), 1.0)
    if view.measure is None:  # its classifier reads the bags themselves
        return Rates(*((first / count, 0.0) if batch.key else (0.0, first / count)), rows=rows, row_bytes=0)
    # Two samples bear what only a first call costs, such as imports.
    two = Training(replace(batch.spread(2), key=None), np.arange(2), some.seed)
    view.fit_encoder(two, progress).densities(two.batch, progress)
    once = 0.0
    if batch.key:  # what a second split finds kept
        once = first + _timed(lambda: view.fit_encoder(some, progress).densities(batch, progress))[0]
    fit, encoder = _timed(view.fit_encoder, some, progress)
    each, stack = _timed(encoder.densities, batch, progress)
    once = max(once - fit - each, 0.0)
    comparison = Comparison.of(encoder, view.measure, "symmetric", view.settings, some.seed)
    rates = Rates(
        once / count,
        each / count,
        _pair_seconds(comparison, stack, progress),
        fit,
        count,
        rows,
        stack[0].nbytes,
    )
    return replace(rates, fit=0.0, comparison=comparison) if encoder.shared else rates


def _pair_seconds(comparison: Comparison, stack: np.ndarray, progress: Progress) -> float:
    """On ever larger tiles, since small ones are mostly overhead."""
    for side in (8, 32, 128, 400):
        tile = stack[np.resize(evenly(len(stack), side), side)]
        seconds = _timed(comparison.between, tile, tile[:], progress)[0]
        if seconds > _ENOUGH:
            break
    return seconds / side**2


def _timed(function: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    """In this thread's own time, to which the window's other work adds nothing."""
    started = time.thread_time()
    result = function(*arguments)
    return time.thread_time() - started, result


@cache
def slowness() -> float:
    """How many times as long as stated a classifier's own fit takes here, by making and solving a kernel."""
    points, times = np.linspace(0, 9, 100), []
    with single_threaded_blas():
        for _ in range(100):  # each is so short that other programs leave some alone
            started = time.perf_counter()
            kernel = np.exp(-np.abs(points[:, None] - points))
            np.linalg.solve(kernel, kernel)
            times.append(time.perf_counter() - started)
    return min(times) / _KERNEL_SECONDS
