"""Before a run: a rough time, the memory that it needs, and a paper's protocol as descriptions."""

import time
from dataclasses import dataclass
from functools import cache
from typing import cast

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.catalogue import classifier_of
from klgui.classifiers.model import BLOCK
from klgui.core import memory
from klgui.core.diagnostics import UseSplit
from klgui.core.errors import KlguiError
from klgui.core.parallel import job_count, single_threaded_blas
from klgui.data.dataset import Dataset, Picture
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import method_named, resolve
from klgui.evaluation.splits import Plan, Split
from klgui.features.pixels import decoded


@dataclass(frozen=True)
class Cost:
    once: float  # seconds of work that all splits share
    each: float  # seconds for each split
    fitting_share: float
    memory: float
    train: int

    def require_memory(self, title: str) -> None:
        advice = "Train on fewer, switch classes off, or use a nearest-class method."
        try:
            memory.require(self.memory, f"{title} on {self.train:,} training samples", advice)
        except KlguiError as error:
            fix = UseSplit("holdout:0.1x3", advice="For a tenth of the samples, use {flag}.")
            raise KlguiError.of(replace(error.diagnostic, fix=fix)) from None


def cost(description: RunDescription, dataset: Dataset, splits: list[Split]) -> Cost:
    """From the costs that the method's densities, measures and classifier declare."""
    train, test = max(len(s.train) for s in splits), max(len(s.test) for s in splits)
    images, method = dataset.kind == "images", resolve(description.method, dataset, description.settings)
    own = classifier_of(method).cost(train, len(dataset.classes), method.views[0].settings)
    area = _relative_area(dataset) if images else 1.0
    each = before_testing = 20 + own.milliseconds
    once = 0.0
    for view in method.views:
        declared = view.density.cost
        per_sample = (declared.image * area / job_count() if images else declared.rows) * (own.per_split or 1)
        per_pair = 0.0
        if own.pairs_to_test and view.measure:
            per_pair = declared.thousand_pairs / 1000 / job_count() * (1 if images and area > 0.1 else 0.15)
            per_pair *= view.measure.relative_cost(view.settings)
        fitting = train * (per_sample + per_pair * train / 2)
        testing = test * (per_sample + per_pair * train)
        if images and not declared.learned_on_images and own.per_split is None:
            once += (fitting + testing) * (1.05 if len(splits) > 1 else 1)
            before_testing += fitting + (testing if own.pairs_to_fit else 0)
        else:
            each += fitting + testing
            before_testing += fitting
    size = own.memory + (16 * min(test, BLOCK) * train if own.pairs_to_test else 0)
    return Cost(once / 1000, each / 1000, before_testing / (once + each), size, train)


def _relative_area(dataset: Dataset) -> float:
    """Against 64 x 64 pixels, beyond which a longer stride keeps the work about the same."""
    try:
        pixels = decoded(cast(Picture, dataset.samples[0].content), dataset.resolved_settings)
    except KlguiError:
        return 1.0  # an unreadable file is for the run to report, if it needs that file
    return float(np.clip(pixels[..., 0].size / 64**2, 0.05, 1.0))


def estimate_seconds(description: RunDescription, dataset: Dataset) -> float:
    """Good to a factor of about three, with nothing cached. Raises the error that would stop the run."""
    dataset = dataset.with_labelling(description.labelling)
    used = np.flatnonzero(dataset.targets >= 0)
    splits = (
        [Split(used, used)]
        if description.test
        else Plan.parse(description.split).split(dataset, description.seed)
    )
    found = cost(description, dataset, splits)
    found.require_memory(method_named(description.method).title)
    return (found.once + found.each * len(splits)) * _slowness()


@cache
def _slowness() -> float:
    """This machine against the one that the costs were measured on. Not all work scales, hence the root."""
    square = np.ones((256, 256), np.float32)
    times = []
    with single_threaded_blas():
        for _ in range(5):
            started = time.perf_counter()
            square @ square
            times.append(time.perf_counter() - started)
    return float(np.sqrt(min(times) * 20e9 / (2 * 256**3)))
