"""A typical sample of each class, and a walk laid out straight, for showing the data to a newcomer."""

from typing import cast

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Motion, Picture
from klgui.features.batch import evenly
from klgui.features.extractor import Extractor

_CANDIDATES = 200  # of each class
_THUMBNAIL = 8


def typical_samples(dataset: Dataset, progress: Progress) -> dict[str, int]:
    """By class, the index of the sample nearest to its median.

    Images go by an 8 x 8 thumbnail, and the rest by each dimension's mean in units of its spread.
    """
    extractor, found = Extractor.of(dataset, {}), {}

    def describe(index: int) -> np.ndarray:
        content = dataset.samples[index].content
        if extractor.on_images:
            small = cast(Picture, content).pixels(_THUMBNAIL, False)
            rows, columns = (np.arange(_THUMBNAIL) * side // _THUMBNAIL for side in small.shape[:2])
            return np.nan_to_num(small[np.ix_(rows, columns)]).ravel()
        return np.ma.masked_invalid(extractor.bag(content)).mean(0).filled(0)

    for place, name in enumerate(progress.each(dataset.classes)):
        members = np.flatnonzero(dataset.targets == place)
        if len(members := members[evenly(len(members), _CANDIDATES)]):
            rows = np.array([describe(index) for index in members])
            spread = 1 if extractor.on_images else np.maximum(rows.std(0), 1e-12)
            found[name] = int(members[np.square((rows - np.median(rows, axis=0)) / spread).sum(1).argmin()])
    return found


def straightened(motion: Motion) -> np.ndarray:
    """Shape (rows, members, 2): metres along the way that their middle went, and to its left."""
    places = motion.position[..., 0] + 1j * motion.position[..., 1]
    middle = places.mean(1)
    way = np.append(0, np.cumsum(np.abs(np.diff(middle))))
    turned = way[:, None] + (places - middle[:, None]) * np.exp(-1j * np.angle(np.gradient(middle)))[:, None]
    return np.stack([turned.real, turned.imag], axis=2)
