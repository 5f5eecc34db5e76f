"""Which parts of an image pulled each way."""

from dataclasses import dataclass, field

import numpy as np

from klgui.classifiers.contributions import WindowModel, WindowVotes
from klgui.core.cache import digest
from klgui.core.parallel import blocks
from klgui.core.progress import Progress
from klgui.data.dataset import Picture
from klgui.densities.em import log_density
from klgui.exploration.explanations.case import PredictionTrace
from klgui.features.pixels import decoded, mean_over_squares

GRID = 8
_LEAST_SIDE = 32  # in a smaller image, a hole would spoil nearly every 8x8 window


@dataclass(frozen=True, eq=False)
class DecodedPicture:
    """A picture that is decoded only once."""

    picture: Picture
    _decoded: dict[tuple[int | None, bool], np.ndarray] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        return self.picture.digest

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        if (size, colour) not in self._decoded:
            self._decoded[size, colour] = self.picture.pixels(size, colour)
        return self._decoded[size, colour].copy()


@dataclass(frozen=True, eq=False)
class MaskedPicture:
    """A picture with ink wherever `mask`, stretched over it, is set. NaN is transparent ink."""

    picture: DecodedPicture
    mask: np.ndarray
    ink: float

    @property
    def digest(self) -> str:
        return digest(self.picture.digest, self.mask, self.ink)

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        pixels = self.picture.pixels(size, colour)
        places = (
            (2 * np.arange(n) + 1) * m // (2 * n) for n, m in zip(pixels.shape, self.mask.shape, strict=False)
        )
        pixels[self.mask[np.ix_(*places)]] = self.ink
        return pixels


@dataclass(frozen=True)
class PullMap:
    values: np.ndarray  # a grid to stretch over the image; positive pulls towards the winner
    note: str
    # Where windows vote: for each pixel the stage's choice that most of its windows voted for, or -1.
    voted: np.ndarray | None = None


def pull_map(trace: PredictionTrace, picture: DecodedPicture, progress: Progress) -> PullMap:
    """By the head's own model of windows, or else by hiding each part in turn."""
    if votes := trace.head.window_votes(trace.question):
        return _by_votes(votes, trace, shown_pixels(trace, picture).shape)
    if windows := trace.head.window_model(trace.question):
        return PullMap(_by_windows(windows, picture), windows.note)
    note = "Approximate: each part was hidden in turn, and the classifier asked again."
    return PullMap(_by_hiding(trace, picture, progress), note)


def _by_votes(windows: WindowVotes, trace: PredictionTrace, shape: tuple[int, ...]) -> PullMap:
    winner, rival = trace.question.pair
    firsts = windows.votes.argmax(1)
    chosen = np.unique(firsts)
    pulls = mean_over_squares(windows.corners, windows.votes[:, [winner]] - windows.votes[:, [rival]], shape)[
        ..., 0
    ]
    voted = np.full(shape[:2], -1)
    if len(chosen):
        shares = mean_over_squares(windows.corners, firsts[:, None] == chosen, shape)
        voted = np.where(shares.any(2), trace.pair.stage.seen_choices[chosen][shares.argmax(2)], -1)
    return PullMap(pulls, "Exact: each window's vote. Flat windows have none.", voted)


def _by_windows(windows: WindowModel, picture: DecodedPicture) -> np.ndarray:
    """For each pixel, the mean over the windows that cover it of their weighted log-likelihoods."""
    encoder, extractor = windows.encoder, windows.encoder.extractor
    bag, corners = extractor.bag(picture), extractor.corners(picture)
    assert corners is not None
    seen = ~np.isnan(bag).any(1)
    rows = encoder.scaling.rows(bag[seen])[: seen.sum()]
    pulls = sum(
        (
            w * log_density(m, rows, encoder.scaling.floor)
            for w, m in zip(windows.weights, windows.mixtures, strict=True)
        ),
        np.zeros(len(rows)),
    )
    return mean_over_squares(corners[seen], pulls[:, None], decoded(picture, extractor.settings).shape)[
        ..., 0
    ]


def _by_hiding(trace: PredictionTrace, picture: DecodedPicture, progress: Progress) -> np.ndarray:
    """The margin lost when a cell is hidden. Patches of 2x2 cells overlap, so most cells average four."""
    case, pixels = trace.case, shown_pixels(trace, picture)
    ink = np.nan if min(pixels.shape[:2]) >= _LEAST_SIDE else float(np.nanmedian(pixels))
    masks = np.zeros(((GRID - 1) ** 2, GRID, GRID), bool)
    for mask, (top, left) in zip(masks, np.ndindex(GRID - 1, GRID - 1), strict=True):
        mask[top : top + 2, left : left + 2] = True
    chunks, margins = blocks(len(masks), 17), []
    for chunk, step in zip(chunks, progress.parts(*[1] * len(chunks)), strict=True):
        evidence = case.evidence([MaskedPicture(picture, mask, ink) for mask in masks[chunk]], step)
        margins.append(trace.margin(evidence, step.silent()))
    lost = trace.margin(trace.evidence, progress.silent())[0] - np.concatenate(margins)
    if any(encoder.iterative for encoder in case.encoders):
        # Any change refits the mixture, and what all patches have in common is the luck of the first fit.
        lost -= np.median(lost)
    return np.tensordot(lost, masks, 1) / masks.sum(0)


def shown_pixels(trace: PredictionTrace, picture: DecodedPicture) -> np.ndarray:
    """At the size, and in the colours, that the model sees."""
    return decoded(picture, trace.case.encoders[0].extractor.settings)
