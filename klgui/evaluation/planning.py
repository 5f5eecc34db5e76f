"""Before a run: the time that it takes, and the memory that it needs.

A short trial of a method's views on a few samples tells what each step costs on this data and machine.
Only times and sizes come of it, so it may look at samples that a run will test.
"""

from __future__ import annotations

import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np

from klgui.classifiers.catalogue import learner_from
from klgui.classifiers.declaration import ClassifierCost, Size
from klgui.classifiers.fusion import suits
from klgui.classifiers.model import BLOCK, branchings
from klgui.classifiers.recipe import Recipe, ResolvedMethod
from klgui.core import memory
from klgui.core.cache import digest
from klgui.core.diagnostics import UseSplit
from klgui.core.errors import KlguiError
from klgui.core.parallel import in_this_thread, job_count, single_threaded_blas
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.encoder import MAX_CACHED_BYTES, Training
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import method_named, resolve
from klgui.evaluation.splits import Plan, Split
from klgui.features.batch import Batch, evenly
from klgui.measures.comparison import MAX_CACHED_MATRIX_BYTES, Comparison

T = TypeVar("T")

_IMAGES = 8
_LEAST_BAGS, _MOST_BAGS, _ROWS = 8, 400, 20_000  # of other data, as many samples as have about these rows
_ENOUGH = 0.03  # seconds; some systems count a thread's time in steps of half that
_MOST_REMEMBERED = 64
_KERNEL_SECONDS = 0.00026  # of `slowness`'s job, on the core that classifiers state their times for
_ALWAYS_TRIED = 3000  # samples; with as many, a trial adds little to a run and tells what memory it needs
# n cores are n to these powers as fast as one: on images and pairs, and on the rest.
_SHARED_OUT, _SIDE_BY_SIDE = 0.75, 0.35
_LIBRARY_BYTES, _THREAD_BYTES = 128 * 2**20, 48 * 2**20  # for libraries yet to load, and a thread's blocks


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


ViewRates = tuple[Rates | None, ...]  # None for a view that the bags are too short for
_remembered: OrderedDict[str, ViewRates] = OrderedDict()


def measured_rates(views: tuple[Recipe, ...], dataset: Dataset, seed: int, progress: Progress) -> ViewRates:
    if (known := _remembered.get(trial := digest(dataset.digest, views, seed))) is not None:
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
    _remembered[trial] = found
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
    pair = _pair_seconds(comparison, stack, progress)
    rates = Rates(once / count, each / count, pair, fit, count, rows, stack[0].nbytes)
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


@dataclass(frozen=True)
class Cost:
    once: float  # seconds of work that all splits share
    each: float  # seconds for each split
    fitting_share: float
    memory: float  # bytes, for one split
    kept: float  # bytes, for all splits together
    train: int
    landmarks: int | None

    def require_memory(self, title: str) -> None:
        advice = "Train on fewer, switch classes off, or use a nearest-class method."
        size = self.memory + self.kept
        if size > memory.NEVER_REFUSED:
            size += _LIBRARY_BYTES + _THREAD_BYTES * job_count()
        try:
            memory.require(size, f"{title} on {self.train:,} training samples", advice)
        except KlguiError as error:
            fix = UseSplit("holdout:0.1x3", advice="For a tenth of the samples, use {flag}.")
            raise KlguiError(error.diagnostic.text, error.diagnostic.code, fix) from None


def cost(
    description: RunDescription,
    dataset: Dataset,
    splits: Sequence[Split],
    progress: Progress,
    tried: bool = False,
) -> Cost:
    """From a trial where one is asked for, is at hand or is worth its time. Otherwise from usual rates."""
    method, used = resolve(description.method, dataset, description.settings), dataset.targets >= 0
    train, test = max(len(s.train) for s in splits), max(len(s.test) for s in splits)
    views = method.views
    found = _remembered.get(digest(dataset.digest, views, description.seed))
    if tried or used.sum() >= _ALWAYS_TRIED:
        found = measured_rates(views, dataset, description.seed, progress)
    rated = [(view, r) for view, r in zip(views, found or map(Rates.usual, views), strict=True) if r]
    size = Size(train, test, len(dataset.classes), rated[0][1].rows)
    own, passes = _own_cost(method, size, dataset if description.hierarchical else None)
    scope = Batch.of_dataset(dataset).limited_to(np.flatnonzero(used)) if tried else None
    samples = min(int(used.sum()), sum(len(s.test) for s in splits) + train)  # in all splits
    each_view = (_view_cost(*item, own, size, samples, len(splits), passes, scope) for item in rated)
    once, fitting, testing, kept = sum(each_view, np.zeros(4))
    own_seconds = (0.01 + own.milliseconds / 1000) * (slowness() if found else 1)
    fitting += own_seconds / job_count() ** _SIDE_BY_SIDE
    sizes, reference = [rates.row_bytes for _, rates in rated], own.landmarks or train
    block = min(test, BLOCK) * (3 * max(sizes) + reference * (4 * len(rated) + 16) * own.pairs_to_test)
    peak = reference * (sum(sizes) + max(sizes)) + max(own.memory, block)  # a fit ends before its test
    kept += samples * _bag_bytes(rated)
    share = (once + fitting) / (once + fitting + testing)
    return Cost(once, fitting + testing, share, peak, kept, train, own.landmarks)


def require_densities(
    method: ResolvedMethod, dataset: Dataset, count: int, seed: int, progress: Progress
) -> None:
    """Refuse to hold those of so many samples in all views, where they cannot fit."""
    if count >= _ALWAYS_TRIED:
        found = measured_rates(method.views, dataset, seed, progress)
        rated = [(view, rates) for view, rates in zip(method.views, found, strict=True) if rates]
        sizes = [rates.row_bytes for _, rates in rated]
        size = count * (sum(sizes) + max(sizes) + _bag_bytes(rated))
        memory.require(size, f"Comparing {count:,} samples", "Filter the samples, or open fewer.")


def _bag_bytes(rated: Sequence[tuple[Recipe, Rates]]) -> float:
    """Of one sample's kept bags. The views of a feature share one."""
    columns: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for view, rates in rated:
        if not view.extractor.on_images:
            columns[view.extractor.feature] |= dict.fromkeys(view.extractor.columns, rates.rows)
    return sum(8 * sum(rows.values()) + 200 for rows in columns.values())


def _own_cost(method: ResolvedMethod, size: Size, staged: Dataset | None) -> tuple[ClassifierCost, float]:
    """With the time of all the stages down that data's tree, and how often they compare a training sample."""
    declared = learner_from(method).cost
    flat = declared(size)
    if staged is None:
        return flat, 1.0
    counts = np.bincount(staged.targets[staged.targets >= 0], minlength=size.classes)
    milliseconds = passes = 0.0
    for fork in branchings(staged.tree.active()):
        passes += (share := counts[np.array(fork.choice_of) >= 0].sum() / counts.sum())
        own = Size(int(share * size.train), size.test, len(fork.choices), size.rows)
        milliseconds += declared(own).milliseconds
    return replace(flat, milliseconds=milliseconds), passes if flat.each_stage else 1.0


def _view_cost(
    view: Recipe,
    rates: Rates,
    own: ClassifierCost,
    size: Size,
    samples: int,
    splits: int,
    passes: float,
    scope: Batch | None,
) -> np.ndarray:
    """Seconds once, to fit in a split and to test in it, and then the bytes that are kept between splits."""
    train, test = size.train, size.test
    images, cores = view.extractor.on_images, job_count() ** _SHARED_OUT
    encoding = cores if images else 1.0
    most = view.density.fitted_rows
    fit = rates.fit * min(train * rates.rows, most) / min(rates.samples * rates.rows, most)
    once, each, pair = rates.once / encoding, rates.each / encoding, rates.pair / cores * own.pairs_to_test
    reference = own.landmarks or train
    among = train * reference * (1 if own.landmarks else 0.55) * passes if own.pairs_to_fit else 0
    across, kept = test * reference, 0.0
    if view.density.needs_time or rates.comparison:
        cached = samples * rates.row_bytes <= MAX_CACHED_BYTES
        kept += samples * rates.row_bytes * cached
        if rates.comparison and cached:
            once, each = once + each, 0.0
            once *= 1 - rates.comparison.encoder.known_share(scope) if scope else 1
    once *= samples
    is_shared = own.keeps_pairs and (rates.comparison or not rates.each)
    if is_shared and 4 * samples * reference <= MAX_CACHED_MATRIX_BYTES:
        # Together the splits need the columns of all samples, or of somewhat more landmarks than one does.
        columns = min(reference * (1.25 if own.landmarks and splits > 1 else splits), samples)
        known = rates.comparison.known_columns(scope) if rates.comparison and scope else 0
        once += pair * max(columns * (samples - columns / 2) - known * (samples - known / 2), 0)
        kept, among, across = kept + 8 * samples * columns, 0, 0
    encoded = train * (passes if own.landmarks else 1) + (own.landmarks or 0)
    fitting = fit / job_count() ** _SIDE_BY_SIDE + each * encoded + pair * among
    return np.array([once, fitting, each * test + pair * across, kept])


def planned_splits(description: RunDescription, dataset: Dataset) -> list[Split]:
    """For their sizes. Test data is not opened, so the training data stands in for it."""
    if description.test:
        return [Split(used := np.flatnonzero(dataset.targets >= 0), used)]
    return Plan.parse(description.split).split(dataset, description.seed)


def estimate_seconds(
    description: RunDescription, dataset: Dataset, progress: Progress, tried: bool = True
) -> float:
    """`tried` is as in `cost`. Raises the error that would stop the run."""
    dataset = dataset.with_labelling(description.labelling)
    splits = planned_splits(description, dataset)
    found = cost(description, dataset, splits, progress, tried)
    found.require_memory(method_named(description.method).title)
    return found.once + found.each * len(splits)
