"""Objects in their images: their outlines, and how many of each class an image holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.core.parallel import importing
from klgui.core.text import natural_key
from klgui.data.dataset import Dataset
from klgui.data.images.decoding import fitted
from klgui.data.reading.images import NO_OBJECT

_TRACED_SIDE = 1024  # larger masks are reduced to this


def outlines(picture: Any) -> dict[int, np.ndarray]:
    """For each part of its mask, rows of x and y in its own pixels. A row of NaN ends each loop."""
    if getattr(picture, "mask", None) is None:
        return {}
    with importing():
        from skimage.measure import find_contours

    extent = extent_of(picture)
    size = fitted(extent, min(max(extent), _TRACED_SIDE))
    parts, found = np.pad(picture.mask.parts(picture.box, size), 1), {}
    if picture.mask.use == "where":
        parts = parts.clip(0, 1)
    for part in np.unique(parts[parts > 0]).tolist():
        loops = [np.vstack([loop, [np.nan] * 2]) for loop in find_contours(parts == part, 0.5)]
        found[part] = (np.vstack(loops)[:, ::-1] - 0.5) * np.divide(extent, size)
    return found


def extent_of(picture: Any) -> tuple[int, int]:
    """Its width and height in the file's own pixels."""
    left, top, right, bottom = getattr(picture, "box", None) or (0, 0, *picture.extent)
    return right - left, bottom - top


def objects_in(dataset: Dataset, image: str) -> list[int]:
    return [
        i for i, s in enumerate(dataset.samples) if s.piece and s.piece.source == image and not s.excluded
    ]


@dataclass(frozen=True, eq=False)
class Counts:
    images: list[str]
    classes: list[str]  # those that are switched on, and "no label" where some objects have none
    numbers: np.ndarray  # (images, classes)

    @classmethod
    def of(cls, dataset: Dataset) -> "Counts":
        """An image in which nothing is marked has a row of zeros, unless a filter chooses the images."""
        used = [(s, t) for s, t in zip(dataset.samples, dataset.targets, strict=True) if not s.excluded]
        empty = {one.source for one in dataset.skipped if one.reason == NO_OBJECT}
        names = {s.piece.source for s, _ in used if s.piece} | (set() if dataset.labelling.where else empty)
        rows = {name: row for row, name in enumerate(sorted(names, key=natural_key))}
        classes = dataset.classes + ["no label"] * bool(dataset.unlabelled)
        numbers = np.zeros((len(rows), len(classes)), int)
        for sample, target in used:
            if sample.piece and (target >= 0 or not sample.label):
                numbers[rows[sample.piece.source], target] += 1
        return cls(list(rows), classes, numbers)

    def table(self) -> list[list[Any]]:
        rows = zip(self.images, self.numbers.tolist(), strict=True)
        return [["image", *self.classes, "all"], *([name, *own, sum(own)] for name, own in rows)]
