"""Which parts of an image pulled each way, by the model that answered."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from klgui.classifiers.declaration import WindowModel, WindowVotes
from klgui.classifiers.one_class import NormalWindows, on_grid
from klgui.classifiers.pairwise import DivergenceTransformer
from klgui.core.cache import digest
from klgui.core.parallel import importing
from klgui.core.progress import Progress
from klgui.data.dataset import Picture
from klgui.densities.em import log_density
from klgui.densities.mixture import Mixtures
from klgui.exploration.explanations.case import PredictionTrace
from klgui.exploration.explanations.swaps import lost_margins
from klgui.features.batch import Batch, thinned
from klgui.features.extractor import Extractor
from klgui.features.pixels import decoded, mean_over_squares

_KINDS, _MOST_SEEDING = 96, 8000  # of windows, and the windows that those are chosen from
_GRID = 8
_USUAL_HEAT = 0.6  # most places of a good image stay below it
_WINDOW_IMAGES = 32  # training images whose mixtures explain a decision


@dataclass(frozen=True, eq=False)
class DecodedPicture:
    """A picture that is decoded only once."""

    picture: Picture
    _decoded: dict[tuple[int | None, bool], np.ndarray] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Any:
        """Its digest, and its outline and its box, which some features measure."""
        return getattr(self.picture, name)

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        if (size, colour) not in self._decoded:
            self._decoded[size, colour] = self.picture.pixels(size, colour)
        return self._decoded[size, colour].copy()


@dataclass(frozen=True, eq=False)
class MaskedPicture:
    """A picture with ink wherever `covered`, stretched over it, is set. NaN is transparent ink."""

    picture: DecodedPicture
    covered: np.ndarray
    ink: float

    def __getattr__(self, name: str) -> Any:
        return getattr(self.picture, name)

    @property
    def digest(self) -> str:
        return digest(self.picture.digest, self.covered, self.ink)

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        pixels = self.picture.pixels(size, colour)
        sides = zip(pixels.shape, self.covered.shape, strict=False)
        pixels[self.covered[np.ix_(*((2 * np.arange(n) + 1) * m // (2 * n) for n, m in sides))]] = self.ink
        return pixels


@dataclass(frozen=True)
class PullMap:
    """Over the image as the model sees it. Its mean is the answer's lead over the rival."""

    values: np.ndarray  # (height, width); positive pulls towards the answer
    peak: tuple[float, float]  # x and y of the strongest such pull, as shares of the width and the height
    note: str
    # Where windows vote, and most of the image for the answer: each pixel's choice at the stage, or -1.
    voted: np.ndarray | None = None
    full: float | None = None  # where it shows only what is unlike the good samples: the value of full ink


def pull_map(trace: PredictionTrace, picture: DecodedPicture, progress: Progress) -> PullMap:
    """By the head's own account of the windows, or else by what each view loses without a part."""
    shape, encoders, voted = shown_pixels(trace, picture).shape[:2], trace.case.encoders, None
    if isinstance(good := trace.case.model.transformer, NormalWindows):
        return _unusual(good, trace, picture, shape)
    lead = float(trace.margin(trace.evidence, progress.silent())[0])
    if lead <= 0:  # the head counts votes, and its margin only stands in for them
        lead = float(np.ptp(trace.step.scores[[trace.pair.winner, trace.pair.rival]]))
    if votes := trace.head.window_votes(trace.question):
        values, voted = _by_votes(votes, trace, shape)
        note = "Exact: each window's vote. Flat windows have none."
    elif windows := trace.head.window_model(trace.question) or _mixtures_behind(trace, progress.silent()):
        values, note = _by_windows(windows, picture, shape), windows.note
    else:
        steps = enumerate(progress.parts(*[1] * len(encoders)))
        values = np.sum([_lost(trace, view, picture, shape, step) for view, step in steps], axis=0)
        note = "Approximate: each kind of window was left out in turn, and the classifier asked again."
    # Leaving a part out tells how it differs from the rest. What all parts have in common is in the lead.
    counted = values != 0 if votes and values.any() else np.ones(shape, bool)
    values = values + counted * (lead - values.mean()) / counted.mean()
    return PullMap(values, _peak(values), note, voted)


def _unusual(
    good: NormalWindows, trace: PredictionTrace, picture: DecodedPicture, shape: tuple[int, ...]
) -> PullMap:
    _, heat, centres = good.heat(picture)
    heat = on_grid(heat, centres, [(np.arange(side) + 0.5) / side for side in shape])
    values, note = np.maximum(heat - _USUAL_HEAT, 0), "Exact: how far each window lies from all good ones."
    return PullMap(values if trace.pair.winner else -values, _peak(heat), note, None, max(values.max(), 1))


def _peak(values: np.ndarray) -> tuple[float, float]:
    """Of the pixels that share the greatest value, as those of one window do, the most central."""
    # Few windows cover the border, so what they say there is less sure.
    down, across = (np.minimum(np.minimum(np.arange(n), np.arange(n)[::-1]) + 1, 4) for n in values.shape)
    values = (values - np.median(values)) * np.outer(down, across)
    places = np.argwhere(values >= values.max() - 1e-6 * np.ptp(values))[:, ::-1]
    place = places[((places - places.mean(0)) ** 2).sum(1).argmin()]
    x, y = ((place + 0.5) / values.shape[::-1]).tolist()
    return x, y


def _by_votes(
    windows: WindowVotes, trace: PredictionTrace, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray | None]:
    winner, rival = trace.question.pair
    pulls = mean_over_squares(windows.corners, windows.votes[:, [winner]] - windows.votes[:, [rival]], shape)
    firsts = windows.votes.argmax(1)
    if not len(chosen := np.unique(firsts)):
        return pulls[..., 0], None
    shares = mean_over_squares(windows.corners, firsts[:, None] == chosen, shape)
    voted = np.where(shares.any(2), trace.pair.stage.seen_choices[chosen][shares.argmax(2)], -1)
    # An answer can also win by coming second everywhere, and then first choices would not explain it.
    return pulls[..., 0], voted if np.bincount(voted[voted >= 0]).argmax() == trace.pair.winner else None


def _mixtures_behind(trace: PredictionTrace, progress: Progress) -> WindowModel | None:
    """KL is the windows' mean log-likelihood ratio, and near the sample the lead is linear in it."""
    transformer, divergences = trace.case.model.transformer, trace.evidence
    encoder = transformer.encoders[0]
    if not isinstance(transformer, DivergenceTransformer) or not isinstance(encoder, Mixtures):
        return None
    step = 0.01 * float(np.median(divergences)) + 1e-6
    nudged = trace.margin(divergences + step * np.eye(divergences.size, dtype=np.float32), progress)
    slopes = (nudged - trace.margin(divergences, progress)) / step
    rows = np.argsort(-np.abs(slopes), kind="stable")[:_WINDOW_IMAGES]
    mixtures = np.array([encoder.encode_content(trace.case.sample.content), *transformer.reference[rows]])
    note = "Approximate: how well each window fits the training images that the classifier goes by."
    return WindowModel(encoder, mixtures, np.append(slopes[rows].sum(), -slopes[rows]), note)


def _by_windows(windows: WindowModel, picture: DecodedPicture, shape: tuple[int, ...]) -> np.ndarray:
    """For each pixel, the mean over the windows that cover it of their weighted log-likelihoods."""
    scaling, extractor = windows.encoder.scaling, windows.encoder.extractor
    bag, corners = extractor.bag(picture), extractor.corners(picture)
    if corners is None:  # measurements of the whole image
        return np.zeros(shape)
    seen = ~np.isnan(bag).any(1)
    rows = scaling.rows(bag[seen])[: seen.sum()]
    pulls = windows.weights @ [log_density(mixture, rows, scaling.floor) for mixture in windows.mixtures]
    return mean_over_squares(corners[seen], pulls[:, None], shape)[..., 0]


def _lost(
    trace: PredictionTrace, view: int, picture: DecodedPicture, shape: tuple[int, ...], progress: Progress
) -> np.ndarray:
    """For each pixel, the lead that one view would lose without it, times the number of pixels.

    In a bag, windows that are alike do alike. So leaving out one kind at a time places every window.
    """
    encoder = trace.case.encoders[view]
    corners = encoder.extractor.corners(picture)
    if corners is None or not encoder.uses_bag:
        return _by_hiding(trace, view, picture, shape, progress)
    bag = encoder.extractor.bag(picture)
    seen = np.flatnonzero(~np.isnan(bag).any(1))
    if len(seen) < 2:
        return np.zeros(shape)
    with importing():
        from sklearn.cluster import kmeans_plusplus
        from sklearn.metrics import pairwise_distances_argmin

    some = thinned(bag[seen], _MOST_SEEDING)
    seeds = kmeans_plusplus(some, min(_KINDS, len(some)), random_state=0)[0]
    nearest = pairwise_distances_argmin(bag[seen], seeds)
    _, kinds, sizes = np.unique(nearest, return_inverse=True, return_counts=True)

    def without(extractor: Extractor, own: np.ndarray, lent: np.ndarray, kind: int) -> np.ndarray:
        changed = own.copy()
        changed[seen[kinds == kind]] = np.nan
        return changed

    itself = Batch.of([trace.case.sample.content], remember=False)
    lost = lost_margins(trace, range(len(sizes)), itself, without, progress, view)
    return mean_over_squares(corners[seen], (lost * len(seen) / sizes)[kinds, None], shape)[..., 0]


def _by_hiding(
    trace: PredictionTrace, view: int, picture: DecodedPicture, shape: tuple[int, ...], progress: Progress
) -> np.ndarray:
    """For a view of the whole image. Patches of 2x2 cells overlap, so most cells average four."""
    ink = float(np.nanmedian(shown_pixels(trace, picture)))
    masks = np.zeros(((_GRID - 1) ** 2, _GRID, _GRID), bool)
    for mask, (top, left) in zip(masks, np.ndindex(_GRID - 1, _GRID - 1), strict=True):
        mask[top : top + 2, left : left + 2] = True
    hidden = Batch.of([MaskedPicture(picture, mask, ink) for mask in masks], remember=False)
    cells = np.tensordot(trace.lost_on(hidden, view, progress) / masks.mean((1, 2)), masks, 1) / masks.sum(0)
    image = Image.fromarray(cells.astype(np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def shown_pixels(trace: PredictionTrace, picture: DecodedPicture) -> np.ndarray:
    """At the size, and in the colours, that the model sees."""
    return decoded(picture, trace.case.encoders[0].extractor.settings)
