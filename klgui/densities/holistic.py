"""The whole image as one vector: the baseline that bags are measured against."""

from collections import Counter

import numpy as np
from PIL import Image

from klgui.core.parameters import Numbers, Parameter, Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Picture
from klgui.densities.encoder import Density, Encoder, Training
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.features.pixels import decoded

HOLISTIC_SIZE = Parameter(
    "holistic_size",
    "Whole-image size",
    "Larger images are shrunk to this longest side.",
    128,
    numbers=Numbers(int, 1, 512),
    unit="px",
)


class WholeImages(Encoder, frozen=True, eq=False):
    """Pixels from 0 to 1, stretched to one height and width. Transparent ones are black."""

    shared = True
    uses_bag = False

    height: int
    width: int

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.height * self.width * len(self.extractor.columns),)

    def encode_all(self, batch: Batch, progress: Progress) -> np.ndarray:
        return np.array(batch.map(self.encode_content, progress))

    def encode_content(self, content: Picture) -> np.ndarray:
        pixels = decoded(content, self.extractor.settings)
        planes = [np.fmax(pixels[..., column], 0) / np.float32(255) for column in self.extractor.columns]
        if pixels.shape[:2] != (self.height, self.width):
            size = (self.width, self.height)
            planes = [np.asarray(Image.fromarray(p).resize(size, Image.Resampling.BILINEAR)) for p in planes]
        return np.concatenate(planes, axis=None)


def _fit(extractor: Extractor, training: Training, settings: Settings, progress: Progress) -> WholeImages:
    shapes = training.batch.spread(32).map(
        lambda picture: decoded(picture, extractor.settings).shape, progress
    )
    height, width, _ = Counter(shapes).most_common(1)[0][0]
    shrink = min(HOLISTIC_SIZE.read(settings) / max(height, width), 1.0)
    return WholeImages(extractor, max(round(height * shrink), 1), max(round(width * shrink), 1))


HOLISTIC = Density(
    "holistic",
    "The whole image",
    "No bag: every pixel keeps its place, in one long vector.",
    "vector",
    _fit,
    (HOLISTIC_SIZE,),
    image_feature="pixels",
    only_feature="pixels",
    kinds=("images",),
)
