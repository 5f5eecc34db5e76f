"""A model's answer "none of these": a sample is far from all the training data, or like none of its classes.

A method's own divergences cannot tell what is far: histograms put every outlying value in an end bin. So a
sample is profiled by quantiles of its values, and its distance is that to the nearest training profile.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from klgui.classifiers.fusion import FusedMachine, FusedTransformer
from klgui.classifiers.known_classes import KnownClasses, held_out_limit, reference_rows
from klgui.classifiers.leave_one_out import whole_problem
from klgui.classifiers.model import Model
from klgui.classifiers.pairwise import DivergenceTransformer
from klgui.core.diagnostics import Diagnostic, SetOption, warning
from klgui.core.parallel import blocks, single_threaded_blas
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.images.settings import EVEN_OUT
from klgui.densities.encoder import Training
from klgui.features.batch import Batch, evenly, thinned
from klgui.features.extractor import FEATURE, Extractor
from klgui.features.pixels import Decoded, decoded
from klgui.features.windows import COEFFICIENTS, STRIDE

QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
USUAL_SHARE = 0.95  # of training samples, whose distance to their nearest in another unit sets the limit
MARGIN = 1.3

_MOST_PROFILES = 5000
_MOST_ROWS = 2000
_TEXTURE: Settings = {FEATURE.key: "dct", COEFFICIENTS.key: 36, STRIDE.key: 4}
_MOST_IMAGES = 24
_NEARLY = 1.2  # exposure is the simpler cause, so it may leave this much more distance than stain
_DARK = 8  # added before a logarithm
_PROFILE_WEIGHT = 0.25  # beside the model's own divergences


class NoveltyDetector(Struct, frozen=True, eq=False):
    extractors: tuple[Extractor, ...]
    profiles: np.ndarray  # (samples, dimensions, quantiles); NaN where a dimension was not observed
    centre: np.ndarray  # (dimensions, quantiles)
    spread: np.ndarray  # (dimensions,)
    limit: float

    @classmethod
    def fit(
        cls, dataset: Dataset, settings: Settings, training: Training, progress: Progress
    ) -> NoveltyDetector:
        """Images are profiled by colour and by texture, the rest by the dimensions in use."""
        views = ({}, _TEXTURE) if dataset.kind == "images" else (settings,)
        extractors = tuple(Extractor.of(dataset, view) for view in views)
        profiles = np.array(
            training.batch.spread(_MOST_PROFILES).map(partial(_profile, extractors), progress)
        )
        known = np.where(np.isnan(profiles).all(0), 0.0, profiles)
        low, centre, high = np.nanquantile(known, [0.1, 0.5, 0.9], axis=0)
        spread = np.maximum((high - low).mean(1), np.nanstd(known, axis=0).mean(1) / 2)
        spread = np.maximum(spread, np.maximum(1e-6 * np.abs(centre).max(1), 1e-12))
        detector = cls(extractors, profiles, centre, spread, 1.0)
        # Copies of a sample would make every usual distance zero.
        points, firsts = np.unique(detector._points(profiles), axis=0, return_index=True)
        # A new sample has no neighbour from its own subject either.
        rows = evenly(len(training.batch), _MOST_PROFILES)[firsts]
        groups = None if training.groups is None else training.groups[rows]
        groups = whole_problem(training.targets[rows], groups).groups
        units = groups if groups is not None and np.ptp(groups) else rows
        usual = np.quantile(_nearest(points, points, units), USUAL_SHARE) if len(points) > 1 else 0.0
        return replace(detector, limit=max(MARGIN * float(usual), 1e-3))

    def profiles_of(self, batch: Batch, progress: Progress) -> np.ndarray:
        return np.array(batch.map(partial(_profile, self.extractors), progress))

    def novelty_score(self, profiles: np.ndarray) -> np.ndarray:
        """The distance to the nearest training sample over the limit: above 1 is far."""
        return _nearest(self._points(profiles), self._points(self.profiles)) / self.limit

    def distances(self, profiles: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Shape (profiles, places): to some of the training profiles."""
        points, known = self._points(profiles), self._points(self.profiles[places])
        squares = np.vecdot(points, points)[:, None] + np.vecdot(known, known) - 2 * points @ known.T
        return np.sqrt(np.maximum(squares, 0))

    def has_seen(self, profiles: np.ndarray) -> np.ndarray:
        """Which are those of training samples, to the last digit."""
        known = {profile.tobytes() for profile in self.profiles}
        return np.array([profile.tobytes() in known for profile in profiles], bool)

    def _points(self, profiles: np.ndarray) -> np.ndarray:
        """Colour and texture weigh the same, however many dimensions each has."""
        sizes = [len(extractor.dimensions) for extractor in self.extractors]
        # The inverse sinh tames long tails, whose few samples would otherwise set the limit.
        standard = np.arcsinh(np.nan_to_num((profiles - self.centre) / self.spread[:, None]))
        return (standard / np.sqrt(np.repeat(sizes, sizes))[:, None]).reshape(len(profiles), -1)


def _profile(extractors: tuple[Extractor, ...], content: Any) -> np.ndarray:
    return np.vstack([_quantiles(extractor.bag(content)) for extractor in extractors])


def _quantiles(bag: np.ndarray) -> np.ndarray:
    if not len(bag):
        return np.full((bag.shape[1], len(QUANTILES)), np.nan)
    ordered = np.sort(thinned(bag, _MOST_ROWS).T, axis=1)  # NaN sorts last
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
    return np.take_along_axis(ordered, np.rint(last[:, None] * QUANTILES).astype(np.intp), 1).astype(float)


def _nearest(points: np.ndarray, known: np.ndarray, units: np.ndarray | None = None) -> np.ndarray:
    """Each point's distance to the nearest known one. With their `units`, to the nearest in another."""
    result = np.empty(len(points))
    with single_threaded_blas():
        for rows in blocks(len(points), 512):
            squares = np.vecdot(known, known) - 2 * points[rows] @ known.T
            if units is not None:
                squares[units[rows, None] == units] = np.inf
            result[rows] = squares.min(1) + np.vecdot(points[rows], points[rows])
    return np.sqrt(np.maximum(result, 0))


def lighting_advice(novelty: NoveltyDetector, batch: Batch, profiles: np.ndarray) -> Iterator[Diagnostic]:
    """Some new images get the training images' usual exposure, or their stain, and are measured again.

    That is the main difference if it takes away half of their squared distance, and most are no longer far.
    """
    pixels = novelty.extractors[0]
    if EVEN_OUT.read(pixels.settings):
        return
    channels, some = len(pixels.dimensions), batch.spread(_MOST_IMAGES)
    usual, own = (np.nanmedian(each[:, :channels], axis=0) for each in (novelty.profiles, profiles))
    (dark, light), (own_dark, own_light) = (np.log(each[:, [0, -1]].T + _DARK) for each in (usual, own))
    depth = (light - dark) / np.maximum(own_light - own_dark, 0.05)
    changes: dict[str, Any] = {
        "": lambda values: values,
        "exposure": lambda values: values * usual.mean() / max(own.mean(), 1.0),
        "stain": lambda values: np.exp(light - (own_light - np.log(values + _DARK)) * depth) - _DARK,
    }
    images = some.map(lambda picture: decoded(picture, pixels.settings), Progress())
    left = {}
    for name, change in changes.items():
        changed = [Decoded(change(values).clip(0, 255).astype(np.float32)) for values in images]
        measured = np.array([_profile(novelty.extractors, picture) for picture in changed])
        left[name] = float(np.median(novelty.novelty_score(measured)))
    how = "exposure" if left["exposure"] <= _NEARLY * left["stain"] else "stain"
    if left[how] ** 2 < min(left[""] ** 2 / 2, 1):
        text = f"These images differ from the training images mainly in {how}, which can be evened out."
        fix = SetOption(EVEN_OUT.key, (how,), advice="Train again with {flag}.")
        yield warning("other_lighting", text, fix)


def with_none(classes: Sequence[str]) -> tuple[str, ...]:
    """All that a model can answer: its classes, and last "none of these", spelled as none of them is."""
    name = "none of these"
    while name in classes:
        name = f"({name})"
    return (*classes, name)


class UnknownDetector(Struct, frozen=True, eq=False):
    """It judges by the model's own divergences to its training samples, where it has any, and by profiles.

    Profiles notice what the model ignores. The limit is set so that about 5% of right answers are doubted.
    """

    rows: np.ndarray  # the references, among the training samples
    profiles: np.ndarray  # and among the novelty detector's
    by_divergence: KnownClasses | None
    by_profile: KnownClasses
    limit: float

    @classmethod
    def fit(
        cls, model: Model, novelty: NoveltyDetector, training: Training, progress: Progress
    ) -> UnknownDetector:
        batch, profiled = training.batch, evenly(len(training.batch), _MOST_PROFILES)
        # A copy would vouch for the sample that is held out.
        distinct = {
            (batch.contents[batch.indices[row]].digest, training.targets[row]): place
            for place, row in enumerate(profiled)
        }
        places = np.sort(list(distinct.values()))
        places = places[reference_rows(training.targets[profiled[places]])]
        rows = profiled[places]
        targets, groups = training.targets[rows], None if training.groups is None else training.groups[rows]
        with single_threaded_blas():
            among = _among(model, rows, progress)
            apart = novelty.distances(novelty.profiles[places], places)
            by_profile, added, right = KnownClasses.fit(apart, targets, groups)
            own, values, right = (
                (None, 0.0, right) if among is None else KnownClasses.fit(among, targets, groups)
            )
        return cls(rows, places, own, by_profile, held_out_limit(values + _PROFILE_WEIGHT * added, right))

    def strangeness(self, model: Model, evidence: Any) -> np.ndarray | None:
        """Shape (samples,), by the model's evidence. None where that holds no divergences to samples."""
        if self.by_divergence is None:
            return None
        if isinstance(model.transformer, FusedTransformer):
            evidence = np.tensordot(_weights(model), evidence, 1)
        return self.by_divergence.strangeness(evidence[:, self.rows])

    def unknown(self, novelty: NoveltyDetector, profiles: np.ndarray, own: np.ndarray | float) -> np.ndarray:
        """Shape (samples,), from the samples' profiles and their `strangeness`, or 0 where there is none."""
        with single_threaded_blas():
            parts = (novelty.distances(profiles[part], self.profiles) for part in blocks(len(profiles), 2048))
            added = np.concatenate([self.by_profile.strangeness(part) for part in parts])
        return own + _PROFILE_WEIGHT * added > self.limit


def _among(model: Model, rows: np.ndarray, progress: Progress) -> np.ndarray | None:
    if isinstance(model.transformer, FusedTransformer):
        return model.transformer.fused(_weights(model), rows, progress)
    if isinstance(model.transformer, DivergenceTransformer):
        return model.transformer.pairwise(rows, progress)
    return None


def _weights(model: Model) -> np.ndarray:
    """Of the views: the mean over the stages, each of which weighs them for itself."""
    heads = (stage.head for stage in model.stages)
    return np.mean([head.weights for head in heads if isinstance(head, FusedMachine)], axis=0)
