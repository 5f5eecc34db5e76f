"""A class as a few hundred typical windows: the density behind `kl-vote`."""

from collections.abc import Sequence

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.parameters import Numbers, Parameter, Settings
from klgui.core.progress import Progress
from klgui.densities.encoder import Density, Encoder, Training
from klgui.features.batch import Batch, thinned
from klgui.features.extractor import Extractor

# In squared grey levels over a window. Below it lies the noise of a camera.
NOISE = 100.0
_LEAST_TEXTURED = 8  # an image with fewer such windows is known by its flat ones
_ROWS_PER_CENTRE, _STEPS = 32, 5

CENTRES = Parameter(
    "centres", "Typical windows", "How many windows stand for each class.", 256, numbers=Numbers(int, 1, 4096)
)


class TypicalWindows(Encoder, frozen=True, eq=False):
    """It makes no density of one sample: a sample stays its windows."""

    count: int
    seed: int

    def informative_rows(self, bag: np.ndarray) -> np.ndarray:
        """Places of the windows that are not flat. Flat ones are ground, or something held in front."""
        whole = ~np.isnan(bag).any(1)
        waves = bag[:, [not dimension.name.endswith("dct0") for dimension in self.extractor.dimensions]]
        textured = np.flatnonzero(whole & (np.vecdot(waves, waves) > NOISE))
        return textured if len(textured) >= _LEAST_TEXTURED else np.flatnonzero(whole)

    def windows_of(self, members: Batch, progress: Progress) -> list[np.ndarray]:
        """An even share of each of a class's images, or of some of them, each (windows, dimensions)."""
        share = max(_ROWS_PER_CENTRE * self.count // len(members), 1)
        return members.map_bags(
            self.extractor, lambda bag: thinned(bag[self.informative_rows(bag)], share), progress
        )

    def centres(self, windows: Sequence[np.ndarray]) -> np.ndarray:
        """Shape (count, dimensions), by k-means. Where there are fewer windows, they repeat."""
        rows = np.vstack(windows).astype(np.float32)
        if not len(rows):
            raise KlguiError("A class has no window of 8 by 8 visible pixels.", "unsuited_method")
        if len(rows) <= self.count:
            return rows[np.arange(self.count) % len(rows)]
        centres = rows[np.random.default_rng(self.seed).choice(len(rows), self.count, replace=False)]
        for _ in range(_STEPS):
            nearest = (rows @ centres.T - np.vecdot(centres, centres) / 2).argmax(1)
            sizes = np.bincount(nearest, minlength=self.count)
            sums = np.column_stack([np.bincount(nearest, column, self.count) for column in rows.T])
            centres[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
        return centres


def _fit(extractor: Extractor, training: Training, settings: Settings, progress: Progress) -> TypicalWindows:
    return TypicalWindows(extractor, CENTRES.read(settings), training.seed)


TYPICAL_WINDOWS = Density(
    "typical-windows",
    "Typical windows",
    "Each class keeps a few hundred of its windows, and a sample stays a bag of its own.",
    "windows",
    _fit,
    (CENTRES,),
    kinds=("images",),
    only_feature="dct",
)
