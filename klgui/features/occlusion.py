"""Images with a part hidden, to test how a method copes."""

from dataclasses import dataclass

import numpy as np

from klgui.core.cache import digest
from klgui.core.parameters import Parameter
from klgui.data.dataset import Picture

OCCLUSION = Parameter(
    "occlusion",
    "Hidden share of each test image",
    "A black rectangle at a random place covers this share of every test image. Training images stay whole.",
    float,
    0.0,
    (),
    0.0,
    0.9,
)


@dataclass(frozen=True)
class Occluded:
    """The rectangle has the image's own proportions; its place follows from the seed and the content."""

    picture: Picture
    share: float
    seed: int

    @property
    def digest(self) -> str:
        return digest(self.picture.digest, self.share, self.seed)

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        pixels = self.picture.pixels(size, colour).copy()
        whole = np.array(pixels.shape[:2])
        hidden = np.rint(whole * np.sqrt(self.share)).astype(int)
        place = np.random.default_rng(int(digest(self.picture.digest, self.seed), 16)).random(2)
        top, left = (place * (whole - hidden + 1)).astype(int)
        pixels[top : top + hidden[0], left : left + hidden[1]] = 0.0
        return pixels
