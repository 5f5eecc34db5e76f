"""A sample as its windows at several scales, and as a whole: what `one-class` compares with good ones."""

from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from klgui.core import cache, memory
from klgui.core.parallel import importing
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.images.channels import as_rgb
from klgui.densities.embedding import EMBEDDING, Embeddings
from klgui.densities.encoder import Density, Encoder, Training
from klgui.features import windows
from klgui.features.batch import evenly
from klgui.features.extractor import Extractor
from klgui.features.pixels import decoded
from klgui.features.pretrained.network import WIDTH, load_network, prepared
from klgui.features.pretrained.weights import PRETRAINED

LOCAL, WHOLE, NETWORK = "local", "whole", "network"

_STRIDES = (4, 2, 2)  # at full, half and quarter size
_WAVES, _AROUND = 14, 9  # patterns of a window, and the windows each way whose grain it is measured against
_TOKENS = 256
_WIDTHS, _MOST_STRETCHES = (2, 8, 32), 2000  # in rows
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


class Look(NamedTuple):
    kind: str
    rows: np.ndarray  # (windows, dimensions), on a grid
    centres: tuple[np.ndarray, ...] = ()  # of the grid along each axis, as shares of the sample's extent
    weights: np.ndarray | None = None  # of the dimensions, once each has a spread of 1


class LocalWindows(Encoder, frozen=True, eq=False):
    uses_bag = False

    network: Embeddings | None
    timed: bool  # whether neighbouring rows make stretches

    @property
    def widths(self) -> list[int]:
        """Of each look's rows."""
        if self.extractor.on_images:
            looks = _of_pixels(np.ones((32, 32, len(self.extractor.dimensions)), np.float32))
        else:
            looks = _of_rows(np.ones((2, len(self.extractor.dimensions))), _WIDTHS if self.timed else (1,))
        return [look.rows.shape[1] for look in looks] + [WIDTH] * bool(self.network)

    def looks(self, content: Any) -> list[Look]:
        """The finest comes first."""
        if not self.extractor.on_images:
            return _of_rows(self.extractor.bag(content), _WIDTHS if self.timed else (1,))
        pixels = decoded(content, self.extractor.settings)
        return _of_pixels(pixels) + ([self._tokens(self.network, content, pixels)] if self.network else [])

    def _tokens(self, network: Embeddings, picture: Any, pixels: np.ndarray) -> Look:
        scale = np.sqrt(_TOKENS / (pixels.shape[0] * pixels.shape[1]))
        grid = [int(np.clip(round(side * scale), 2, _TOKENS // 2)) for side in pixels.shape[:2]]
        key = cache.digest("patch tokens", network.key, picture.digest, _TOKENS)
        if not (known := memory.get(key, True)):
            image = prepared(as_rgb(pixels), *grid)
            tokens = load_network(network.weights_file(Progress())).tokens(image[None])[0, 1:]
            known = {"tokens": (tokens / np.linalg.norm(tokens, axis=1, keepdims=True)).astype(np.float16)}
            memory.put(key, known, True)
        return Look(
            NETWORK, known["tokens"].astype(np.float32), tuple((np.arange(n) + 0.5) / n for n in grid)
        )


def _of_pixels(pixels: np.ndarray) -> list[Look]:
    """On logarithms, so that the exposure does not count, and each window against the grain around it."""
    with importing():
        from scipy.ndimage import uniform_filter

    logs = np.log(np.where(np.isnan(pixels), np.nanmean(pixels, axis=(0, 1)), pixels) + 8)
    light = logs.mean(axis=2)
    planes = [light, *(logs[..., place] - light for place in range(logs.shape[2] - 1))]
    found, whole = [], [own for plane in planes for own in (plane.mean(), plane.std())]
    for level, stride in enumerate(_STRIDES):
        padded = [np.pad(plane, windows.SIDE // 2, "reflect") for plane in planes]
        steps = [np.arange(0, side + 1, stride) for side in planes[0].shape]
        mean, *waves = windows.transform(padded[0], stride, 1 + _WAVES)
        sizes, mean = np.abs(waves), mean / windows.SIDE
        on_grid = sizes.reshape(_WAVES, *map(len, steps))
        around = uniform_filter(on_grid, (1, _AROUND, _AROUND)).reshape(_WAVES, -1)
        usual, grain = np.median(sizes, axis=1), np.log(around.mean(axis=0) + 0.01)
        # A part's edges look unlike its face, and that is no defect.
        near = (
            np.exp(-np.minimum(own, side - own) / 4) for own, side in zip(steps, planes[0].shape, strict=True)
        )
        edges = [own.ravel() for own in np.meshgrid(*near, indexing="ij")]
        colours = [windows.transform(plane, stride, 1)[0] / windows.SIDE for plane in padded[1:]]
        context = [mean - np.median(mean), grain - np.median(grain), grain]
        rows = np.vstack(
            [waves / (around + usual[:, None] + 0.01), *edges, *context, *colours], dtype=np.float32
        )
        weights = np.array([1] * _WAVES + [2, 2] + [0.7] * 3 + [2] * len(colours))
        centres = tuple(own * 2**level / side for own, side in zip(steps, light.shape, strict=True))
        found.append(Look(LOCAL, rows.T, centres, weights))
        whole += list(np.log(usual + 1e-3))
        planes = [np.asarray(Image.fromarray(plane).reduce(2)) for plane in planes]
    return [*found, Look(WHOLE, np.array([whole], np.float32))]


def _of_rows(bag: np.ndarray, widths: tuple[int, ...]) -> list[Look]:
    """The mean, the spread and the usual change of each stretch, and the quantiles of all the rows."""
    with importing():
        from scipy.ndimage import uniform_filter1d

    bag = bag.astype(float) if len(bag) else np.full((1, bag.shape[1]), np.nan)
    seen = ~np.isnan(bag)
    with np.errstate(invalid="ignore"):
        centre = np.nansum(bag, axis=0) / seen.sum(axis=0)
    values, places = np.where(seen, bag - centre, 0), evenly(len(bag), _MOST_STRETCHES)
    changes, found = np.abs(np.diff(values, axis=0, prepend=values[:1])), []
    for width in widths:
        mean, square, change = (
            uniform_filter1d(own, width, axis=0)[places] for own in (values, values**2, changes)
        )
        further = [np.sqrt(np.abs(square - mean**2)), change] * (width > 1)
        found.append(Look(LOCAL, np.hstack([mean + centre, *further]), ((places + 0.5) / len(bag),)))
    whole = [*(np.quantile(values, _QUANTILES, axis=0) + centre), *[changes.mean(axis=0)] * (widths != (1,))]
    return [*found, Look(WHOLE, np.concatenate(whole)[None])]


def _fit(extractor: Extractor, training: Training, settings: Settings, progress: Progress) -> LocalWindows:
    wanted = extractor.on_images and PRETRAINED.read(settings)
    network = EMBEDDING.fit(extractor, training, settings, progress) if wanted else None
    timed = getattr(training.batch.contents[training.batch.indices[0]], "time", None) is not None
    return LocalWindows(extractor, network if isinstance(network, Embeddings) else None, timed)


LOCAL_WINDOWS = Density(
    "local-windows",
    "Windows at several scales",
    "A sample stays its windows, each measured against its surroundings.",
    "local-windows",
    _fit,
    (PRETRAINED,),
    image_feature="pixels",
)
