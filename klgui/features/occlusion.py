"""Images with a part hidden, to test how a method copes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.core.cache import digest
from klgui.core.parameters import Numbers, Parameter, Settings
from klgui.data.dataset import Picture

OCCLUSION = Parameter(
    "occlusion",
    "Hidden share of each test image",
    "A rectangle at a random place covers this share of every test image. Training images stay whole.",
    0.0,
    numbers=Numbers(float, 0.0, 0.9),
)
OCCLUDER = Parameter(
    "occluder",
    "What hides it",
    "The rectangle is black, mid-grey, or a texture of random grey squares.",
    "black",
    ("black", "grey", "texture"),
)
_GRAIN = 3  # pixels on a side of the texture's squares


@dataclass(frozen=True)
class Occluded:
    """The rectangle has the image's own proportions; its place follows from the seed and the content."""

    picture: Picture
    share: float
    seed: int
    occluder: str = "black"

    @property
    def digest(self) -> str:
        return digest(self.picture.digest, self.share, self.seed, self.occluder)

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        pixels = self.picture.pixels(size, colour).copy()
        whole = np.array(pixels.shape[:2])
        hidden = np.rint(whole * np.sqrt(self.share)).astype(int)
        random = np.random.default_rng(int(digest(self.picture.digest, self.seed), 16))
        top, left = (random.random(2) * (whole - hidden + 1)).astype(int)
        squares = random.uniform(0, 255, hidden // _GRAIN + 1).repeat(_GRAIN, 0).repeat(_GRAIN, 1)
        inks = {"black": 0.0, "grey": 128.0, "texture": squares[: hidden[0], : hidden[1], None]}
        pixels[top : top + hidden[0], left : left + hidden[1]] = inks[self.occluder]
        return pixels


def as_tested(pictures: Sequence[Any], settings: Settings, seed: int) -> Sequence[Any]:
    """The pictures as a run with these settings tests them."""
    share, occluder = OCCLUSION.read(settings), OCCLUDER.read(settings)
    return [Occluded(picture, share, seed, occluder) for picture in pictures] if share else pictures
