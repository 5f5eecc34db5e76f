"""A Gaussian mixture per sample."""

from collections.abc import Callable
from functools import partial

import numpy as np

from klgui.core import helpers
from klgui.core.parallel import blocks, parallel_map
from klgui.core.parameters import Numbers, Parameter, Settings
from klgui.core.progress import Progress
from klgui.data.images.settings import DEFAULT_SIDE
from klgui.densities.em import fit_each, fit_mixture
from klgui.densities.encoder import Density, Encoder, Training
from klgui.densities.histogram import WEIGHTING
from klgui.densities.scaling import VARIANCE_FLOOR, Scaling
from klgui.features.batch import Batch, thinned
from klgui.features.extractor import Extractor
from klgui.features.pixels import Decoded, decoded

MOST_ROWS = 20_000
_IMAGE_SECONDS, _SENT_PIXELS = 0.003, 2**20

COMPONENTS: Parameter[int | None] = Parameter(
    "components",
    "Components",
    "Gaussians in a mixture. By default 16 for an image and 4 otherwise; "
    "four times that if all samples share it.",
    None,
    numbers=Numbers(int, 1, 256),
)


def usual_components(extractor: Extractor) -> int:
    return 16 if extractor.on_images else 4


class Mixtures(Encoder, frozen=True, eq=False):
    """A row for each diagonal Gaussian, packed as in `em.pack`."""

    scaling: Scaling
    components: int
    seed: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.components, 1 + 2 * len(self.extractor.dimensions)

    @property
    def shared(self) -> bool:
        return self.scaling.centre is None

    def encode(self, bag: np.ndarray) -> np.ndarray:
        return self._fitted([self._rows(bag)])[0]

    def encode_all(self, batch: Batch, progress: Progress) -> np.ndarray:
        def fitted(part: slice) -> np.ndarray:
            own = batch.take(part)
            return self._fitted(own.map_bags(self.extractor, self._rows, progress.silent(), not self.shared))

        if not len(batch):
            return np.empty((0, *self.shape), np.float32)
        if self.extractor.keeps_bags:
            # Short bags hold the interpreter's lock, so threads would only slow them.
            return np.concatenate([fitted(part) for part in progress.each(blocks(len(batch), 256))])
        settings = self.extractor.settings

        def to_send(part: slice) -> Callable[[], np.ndarray]:
            pictures = (batch.contents[index] for index in batch.indices[part])
            return partial(self._of_pictures, [Decoded(decoded(one, settings)) for one in pictures])

        def fitted_anywhere(part: slice) -> np.ndarray:
            found = helpers.elsewhere(partial(to_send, part), progress) if batch.is_plain else None
            return fitted(part) if found is None else found

        helpers.start(len(batch) * _IMAGE_SECONDS, __name__)
        side = int(settings.get("size") or DEFAULT_SIDE)
        parts = blocks(len(batch), min(len(batch) // 16, 16, _SENT_PIXELS // side**2))
        return np.concatenate(parallel_map(fitted_anywhere, parts, progress))

    def _of_pictures(self, pictures: list[Decoded]) -> np.ndarray:
        return self._fitted([self._rows(self.extractor.bag(picture)) for picture in pictures])

    def _fitted(self, bags: list[np.ndarray]) -> np.ndarray:
        return fit_each(bags, self.components, self.scaling.floor, self.seed)

    def _rows(self, bag: np.ndarray) -> np.ndarray:
        return self.scaling.rows(thinned(bag, MOST_ROWS))


def fit_mixtures(
    extractor: Extractor, training: Training, settings: Settings, progress: Progress
) -> Mixtures:
    scaling = Scaling.fit(extractor, training.batch, settings, progress)
    components = COMPONENTS.read(settings) or usual_components(extractor)
    return Mixtures(extractor, scaling, components, training.seed)


def class_mixtures(
    encoder: Mixtures, training: Training, settings: Settings, progress: Progress
) -> np.ndarray:
    """One mixture for each target, fitted to its samples' rows together."""
    pool = Batch.pooled if WEIGHTING.read(settings) == "rows" else Batch.balanced

    def fit(target: int) -> np.ndarray:
        members = training.batch.take(training.targets == target).spread(200)
        rows = thinned(pool(members, encoder.extractor, progress.silent(), MOST_ROWS), MOST_ROWS)
        floor = encoder.scaling.floor
        return fit_mixture(encoder.scaling.rows(rows), encoder.components, floor, encoder.seed)

    return np.array(parallel_map(fit, np.unique(training.targets).tolist(), progress))


MIXTURE = Density(
    "mixture",
    "A Gaussian mixture",
    "Several bell curves per sample, which follow how its dimensions go together.",
    "mixture",
    fit_mixtures,
    (COMPONENTS, VARIANCE_FLOOR),
)
