"""Before a run: the time that it takes, and the memory that it needs."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.catalogue import classifier_of
from klgui.classifiers.declaration import ClassifierCost, Size
from klgui.classifiers.model import BLOCK, branchings
from klgui.classifiers.recipe import Recipe, ResolvedMethod
from klgui.core import memory
from klgui.core.diagnostics import UseSplit
from klgui.core.errors import KlguiError
from klgui.core.parallel import job_count
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.encoder import MAX_CACHED_BYTES
from klgui.evaluation import pilot
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import method_named, resolve
from klgui.evaluation.pilot import Rates
from klgui.evaluation.splits import Plan, Split
from klgui.features.batch import Batch
from klgui.measures.comparison import MAX_CACHED_MATRIX_BYTES

_ALWAYS_TRIED = 3000  # samples; with as many, a trial adds little to a run and tells what memory it needs
# n cores are n to these powers as fast as one: on images and pairs, and on the rest.
_SHARED_OUT, _SIDE_BY_SIDE = 0.75, 0.35
_LIBRARY_BYTES, _THREAD_BYTES = 128 * 2**20, 48 * 2**20  # for libraries yet to load, and a thread's blocks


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
            raise KlguiError.of(replace(error.diagnostic, fix=fix)) from None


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
    found = pilot.known_rates(views, dataset, description.seed)
    if tried or used.sum() >= _ALWAYS_TRIED:
        found = pilot.measured_rates(views, dataset, description.seed, progress)
    rated = [(view, r) for view, r in zip(views, found or map(Rates.usual, views), strict=True) if r]
    size = Size(train, test, len(dataset.classes), rated[0][1].rows)
    own, passes = _own_cost(method, size, dataset if description.hierarchical else None)
    scope = Batch.of_dataset(dataset).limited_to(np.flatnonzero(used)) if tried else None
    counts = _Counts(
        train, test, min(int(used.sum()), sum(len(s.test) for s in splits) + train), len(splits), passes
    )
    once, fitting, testing, kept = sum(_view_cost(*item, own, counts, scope) for item in rated) + np.zeros(4)
    fitting += (
        (0.01 + own.milliseconds / 1000) * (pilot.slowness() if found else 1) / job_count() ** _SIDE_BY_SIDE
    )
    sizes, reference = [rates.row_bytes for _, rates in rated], own.landmarks or train
    block = min(test, BLOCK) * (3 * max(sizes) + reference * (4 * len(rated) + 16) * own.pairs_to_test)
    peak = reference * (sum(sizes) + max(sizes)) + max(own.memory, block)  # a fit ends before its test
    kept += counts.samples * _bag_bytes(rated)
    share = (once + fitting) / (once + fitting + testing)
    return Cost(once, fitting + testing, share, peak, kept, train, own.landmarks)


def require_densities(
    method: ResolvedMethod, dataset: Dataset, count: int, seed: int, progress: Progress
) -> None:
    """Refuse to hold those of so many samples in all views, where they cannot fit."""
    if count >= _ALWAYS_TRIED:
        found = pilot.measured_rates(method.views, dataset, seed, progress)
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
    declared = classifier_of(method).cost
    flat = declared(size, method)
    if staged is None:
        return flat, 1.0
    counts = np.bincount(staged.targets[staged.targets >= 0], minlength=size.classes)
    milliseconds = passes = 0.0
    for fork in branchings(staged.tree.active()):
        passes += (share := counts[np.array(fork.choice_of) >= 0].sum() / counts.sum())
        own = Size(int(share * size.train), size.test, len(fork.choices), size.rows)
        milliseconds += declared(own, method).milliseconds
    return dataclasses.replace(flat, milliseconds=milliseconds), passes if flat.each_stage else 1.0


@dataclass(frozen=True)
class _Counts:
    train: int
    test: int
    samples: int  # in all splits
    splits: int
    passes: float


def _view_cost(
    view: Recipe, rates: Rates, own: ClassifierCost, counts: _Counts, scope: Batch | None
) -> np.ndarray:
    """Seconds once, to fit in a split and to test in it, and then the bytes that are kept between splits."""
    train, test, samples = counts.train, counts.test, counts.samples
    images, cores = view.extractor.on_images, job_count() ** _SHARED_OUT
    encoding = cores if images else 1.0
    most = view.density.fitted_rows
    fit = rates.fit * min(train * rates.rows, most) / min(rates.samples * rates.rows, most)
    once, each, pair = rates.once / encoding, rates.each / encoding, rates.pair / cores * own.pairs_to_test
    reference, passes = own.landmarks or train, counts.passes
    among = train * reference * (1 if own.landmarks else 0.55) * passes if own.pairs_to_fit else 0
    across, kept = test * reference, 0.0
    if view.density.needs_time or rates.comparison:
        cached = samples * rates.row_bytes <= MAX_CACHED_BYTES
        kept += samples * rates.row_bytes * cached
        if rates.comparison and cached:
            once, each = once + each, 0.0
            once *= 1 - rates.comparison.encoder.known_share(scope) if scope else 1
    once *= samples
    if (
        own.keeps_pairs
        and (rates.comparison or not rates.each)
        and 4 * samples * reference <= MAX_CACHED_MATRIX_BYTES
    ):
        # Together the splits need the columns of all samples, or of somewhat more landmarks than one does.
        columns = min(reference * (1.25 if own.landmarks and counts.splits > 1 else counts.splits), samples)
        known = rates.comparison.known_columns(scope) if rates.comparison and scope else 0
        once += pair * max(columns * (samples - columns / 2) - known * (samples - known / 2), 0)
        kept, among, across = kept + 8 * samples * columns, 0, 0
    encoded = train * (passes if own.landmarks else 1) + (own.landmarks or 0)
    fitting = fit / job_count() ** _SIDE_BY_SIDE + each * encoded + pair * among
    return np.array([once, fitting, each * test + pair * across, kept])


def estimate_seconds(
    description: RunDescription, dataset: Dataset, progress: Progress, tried: bool = True
) -> float:
    """`tried` is as in `cost`. Raises the error that would stop the run."""
    dataset = dataset.with_labelling(description.labelling)
    used = np.flatnonzero(dataset.targets >= 0)
    splits = (
        [Split(used, used)]
        if description.test
        else Plan.parse(description.split).split(dataset, description.seed)
    )
    found = cost(description, dataset, splits, progress, tried)
    found.require_memory(method_named(description.method).title)
    return found.once + found.each * len(splits)
