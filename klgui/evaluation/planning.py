"""Before a run: a rough time, the memory that it needs, and a paper's protocol as descriptions."""

import time
from dataclasses import dataclass
from functools import cache
from typing import cast

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.svm import MOST_REPAIRED, REPAIR
from klgui.core import memory
from klgui.core.errors import KlguiError
from klgui.core.parallel import job_count, single_threaded_blas
from klgui.core.presets import PRESET, PRESETS
from klgui.data.dataset import Dataset, DataSource, Picture
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import method_named
from klgui.evaluation.splits import Plan, Split
from klgui.features.pixels import decoded

# Milliseconds on a core that multiplies matrices at 20 GFLOPS: (an image, a track, a thousand pairs).
_DENSITY_COST = {
    "histogram": (1.5, 0.1, 0.2),
    "joint-histogram": (1.5, 0.2, 1.0),
    "gaussian": (3.0, 0.3, 0.2),
    "families": (2.0, 0.4, 0.1),
    "mixture": (8.0, 3.0, 4.0),
    "fisher": (5.0, 0.6, 0.4),
    "top": (20.0, 2.0, 2.0),
    "holistic": (1.0, 0.0, 2.5),
}
_APPROXIMATION_COST = {"variational": 2, "ala": 3, "log-sum": 12, "unscented": 130, "monte-carlo": 32}
_LEARNED_ON_IMAGES = ("fisher", "top", "families")


@dataclass(frozen=True)
class Cost:
    once: float  # seconds of work that all splits share
    each: float  # seconds for each split
    fitting_share: float
    memory: float
    train: int

    def require_memory(self, title: str) -> None:
        memory.require(
            self.memory,
            f"{title} on {self.train:,} training samples",
            "Train on fewer (such as --split holdout:0.1x3), switch classes off, "
            "or use a nearest-class method.",
        )


def cost(description: RunDescription, dataset: Dataset, splits: list[Split]) -> Cost:
    train, test = max(len(s.train) for s in splits), max(len(s.test) for s in splits)
    images, classes = dataset.kind == "images", len(dataset.classes)
    once = each = before_testing = 0.0
    recipes, classifier = method_named(description.method).recipes(dataset, description.settings)
    kernel = classifier in ("svm", "auto")
    area = _relative_area(dataset) if images else 1.0
    for recipe in recipes:
        per_image, per_track, per_thousand = _DENSITY_COST[recipe.density.name]
        per_sample = per_image * area / job_count() if images else per_track
        per_pair = per_thousand / 1000 / job_count() * (1 if images and area > 0.1 else 0.15)
        per_pair *= _APPROXIMATION_COST.get(str(recipe.settings.get("approximation")), 1)
        per_pair *= kernel or classifier == "knn"
        if classifier == "likelihood":
            per_sample *= 0.3 + classes / 200
        fitting = train * (per_sample + per_pair * train / 2)
        testing = test * (per_sample + per_pair * train)
        if images and recipe.density.name not in _LEARNED_ON_IMAGES and classifier != "likelihood":
            once += (fitting + testing) * (1.05 if len(splits) > 1 else 1)
            before_testing += fitting + testing * kernel
        else:
            each += fitting + testing
            before_testing += fitting
    solving = 20 + kernel * (8e-6 * min(train, 500) ** 3 + classes * (2 + 4e-6 * train**2)) / job_count()
    each += solving
    size = 16 * train**2 * kernel + 16 * min(test, 2048) * train * (kernel or classifier == "knn")
    if classifier == "svm" and (REPAIR.read(description.settings) == "clip" or train <= MOST_REPAIRED):
        each, size = each + 4e-7 * train**3, size + 32 * train**2
    return Cost(once / 1000, each / 1000, (before_testing + solving) / (once + each), size, train)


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


def preset_for(kind: str) -> str | None:
    return next((name for name, preset in PRESETS.items() if preset.kind == kind), None)


def preset_source(source: DataSource, name: str) -> DataSource:
    """A preset also sets how data is read, so open this before running `preset_runs`."""
    return replace(source, settings={**source.settings, PRESET.key: name})


def preset_runs(dataset: Dataset, name: str) -> list[RunDescription]:
    """The paper's methods on its split, also hierarchically where it did that and the classes form a tree."""
    preset = PRESETS[name]
    modes = (False, True) if preset.hierarchical and dataset.tree.active().depth() > 1 else (False,)
    return [
        RunDescription(dataset.source, dataset.labelling, method, {PRESET.key: name}, mode, preset.split)
        for method in preset.methods
        for mode in modes
    ]
