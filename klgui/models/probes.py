"""A few inputs that a model keeps with its answers to them, to notice when klgui computes otherwise."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from klgui.classifiers.model import Model
from klgui.core.progress import Progress
from klgui.data.dataset import Motion, Observations
from klgui.data.images.pictures import ArrayPicture
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.models.novelty import NoveltyDetector

COUNT = 3
_MOST_ROWS = 200
_SIDE = 40  # pixels
# Processors round differently. Scores pass through iterative fits, and so get more room than bags do.
_BAG_TOLERANCE, _SCORE_TOLERANCE = 2e-3, 0.05


class Probes(Struct, frozen=True, eq=False):
    """The inputs are the starts of training samples, or thumbnails of them."""

    inputs: tuple[Motion | Observations | ArrayPicture, ...]
    bags: np.ndarray  # (inputs, 3, dimensions of all features): each one's least, mean and greatest value
    scores: np.ndarray  # (rows, classes)

    @classmethod
    def of(cls, model: Model, novelty: NoveltyDetector, train: Batch, progress: Progress) -> Probes:
        inputs = tuple(_shortened(train.contents[index]) for index in train.spread(COUNT).indices)
        return cls(inputs, *_answers(model, novelty, inputs, progress))

    def hold_for(self, model: Model, novelty: NoveltyDetector) -> bool:
        bags, scores = _answers(model, novelty, self.inputs, Progress())
        if (bags.shape, scores.shape) != (self.bags.shape, self.scores.shape):
            return False
        # Against the largest value, since a dimension may hold nothing but rounding.
        size = np.abs(self.bags).max(axis=(0, 1))
        room = _BAG_TOLERANCE * size + 1e-5 * size.max()
        same_scores = np.allclose(scores, self.scores, rtol=0, atol=_SCORE_TOLERANCE, equal_nan=True)
        return bool((np.abs(bags - self.bags) <= room).all() and same_scores)


def _answers(
    model: Model, novelty: NoveltyDetector, inputs: tuple[Any, ...], progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    extractors = list(_extractors((model, novelty)))
    bags = [np.hstack([_extent(extractor.bag(content)) for extractor in extractors]) for content in inputs]
    return np.array(bags), model.predict(Batch.of(inputs, remember=False), progress).scores


def _extractors(value: Any) -> Iterator[Extractor]:
    if isinstance(value, Extractor):
        yield value
    elif isinstance(value, Struct | tuple):
        for part in astuple(value) if isinstance(value, Struct) else value:
            yield from _extractors(part)


def _extent(bag: np.ndarray) -> np.ndarray:
    values = np.nan_to_num(bag.astype(float)) if len(bag) else np.zeros((1, bag.shape[1]))
    return np.array([values.min(0), values.mean(0), values.max(0)])


def _shortened(content: Any) -> Motion | Observations | ArrayPicture:
    if isinstance(content, Observations):
        return Observations(content.values[:_MOST_ROWS].copy(), _start(content.time))
    if isinstance(content, Motion):
        rows = slice(_MOST_ROWS)
        # From its own first position, so that a model tells nobody where a track was.
        position = content.position[rows] - content.position[0, 0]
        height, channels = _start(content.height), _start(content.channels)
        return Motion(
            content.step, content.time[rows].copy(), position, content.piece[rows].copy(), height, channels
        )
    return ArrayPicture(np.nan_to_num(content.pixels(_SIDE, True)).round().astype(np.uint8))


def _start(values: np.ndarray | None) -> np.ndarray | None:
    return None if values is None else values[:_MOST_ROWS].copy()
