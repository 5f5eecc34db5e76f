"""Learning from good samples alone: a bank holds their windows, and a defect is a window far from them all.

The bank is chosen to cover the good windows, rare ones included, as in PatchCore (Roth et al. 2022).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from klgui.classifiers.calibration import softmax
from klgui.classifiers.declaration import ClassifierCost, DecisionHead, EncoderTransformer, NodeProblem, Size
from klgui.classifiers.pairwise import SingleViewLearner
from klgui.core.parallel import blocks, importing
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.densities.local_windows import LOCAL, LOCAL_WINDOWS, NETWORK, WHOLE, LocalWindows, Look
from klgui.features.batch import Batch, evenly, thinned
from klgui.features.pretrained.weights import PRETRAINED

SHARPNESS = 2.0  # log odds for each spread of the good samples' scores
_MOST_SAMPLES, _MOST_JUDGES, _SCALING_SAMPLES = 1000, 300, 64
_CANDIDATES, _CHOSEN = 40_000, {LOCAL: 2000, NETWORK: 4000}
_CHOOSING_WIDTH = 48  # dimensions in which the bank is chosen
_NEAREST = 3  # whole samples, or windows of the network, whose distances are averaged
# In spreads of the good samples' own scores. A track is mostly odd as a whole, and a part in one place.
_WEIGHTS = {True: {LOCAL: 1.0, WHOLE: 0.5, NETWORK: 3.0}, False: {LOCAL: 1.0, WHOLE: 1.0}}


class Bank(Struct, frozen=True, eq=False):
    centre: np.ndarray
    scales: np.ndarray  # (dimensions,), or a matrix that also undoes correlations
    rows: np.ndarray
    owners: np.ndarray  # the unit that each row comes from

    @classmethod
    def scaled_for(cls, looks: Sequence[Look]) -> Bank:
        """Still empty."""
        rows, empty = np.vstack([thinned(look.rows, 500) for look in looks]), np.zeros(0, np.float32)
        if looks[0].kind == NETWORK:
            return cls(np.zeros_like(rows[0]), np.ones_like(rows[0]), empty, empty)
        rows = np.where(np.isnan(rows).all(axis=0), 0, rows)
        centre, spread = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0)
        if looks[0].weights is not None:  # of images, whose noise has a known size
            return cls(centre, (looks[0].weights / (spread + 0.01)).astype(np.float32), empty, empty)
        spread = np.maximum(spread, 1e-6 * np.abs(centre) + 1e-30)
        standard = np.nan_to_num((rows - centre) / spread)
        shrunk = min(0.05 + rows.shape[1] / len(rows) / 2, 1)  # few samples cannot tell correlations
        covariance = (1 - shrunk) * standard.T @ standard / len(rows) + shrunk * np.eye(len(centre))
        sizes, axes = np.linalg.eigh(covariance)
        return cls(centre, axes / np.sqrt(sizes) / spread[:, None], empty, empty)

    def scaled(self, look: Look) -> np.ndarray:
        rows = np.nan_to_num(look.rows - self.centre)
        rows = rows @ self.scales if self.scales.ndim == 2 else rows * self.scales
        return rows.clip(-1e6, 1e6).astype(np.float32)

    def distances(self, look: Look, without: int | None) -> np.ndarray:
        """On the look's grid. The rows of the unit `without` are left out, unless there are no others."""
        others = self.owners != without
        rows, known = self.scaled(look), self.rows if others.all() or not others.any() else self.rows[others]
        lifted, sizes = -2 * known.T, np.vecdot(known, known)
        if look.kind == WHOLE:
            return np.sort(np.linalg.norm(known - rows, axis=1))[:_NEAREST].mean()
        least = np.concatenate([(rows[part] @ lifted + sizes).min(axis=1) for part in blocks(len(rows), 256)])
        distances = np.sqrt(np.maximum(least + np.vecdot(rows, rows), 0))
        return distances.reshape([len(own) for own in look.centres])


class NormalWindows(EncoderTransformer, frozen=True, eq=False):
    """Its evidence is a score, and then the x and y of the peak as shares of the sample's extent."""

    encoder: LocalWindows
    banks: tuple[Bank, ...]  # one for each look
    usual: np.ndarray  # (kinds, 3): of good samples, the median and spread of the score, and the map's range
    held_out: np.ndarray  # the scores of good samples, each without its own unit's windows

    @classmethod
    def fit(
        cls, encoder: LocalWindows, batch: Batch, groups: np.ndarray | None, progress: Progress
    ) -> NormalWindows:
        """`batch` holds good samples only."""
        units = np.arange(len(batch)) if groups is None else groups
        places = evenly(len(batch), _MOST_SAMPLES)
        batch, units = batch.take(places), units[places]
        scaling, gathering, choosing, judging = progress.parts(1, 6, 2, 5)
        some = batch.spread(_SCALING_SAMPLES).map(encoder.looks, scaling)
        banks = [Bank.scaled_for(own) for own in zip(*some, strict=True)]

        def candidates(content: Any) -> list[Look]:
            pairs = zip(banks, encoder.looks(content), strict=True)
            return [_some_of(look, bank, _CANDIDATES // len(batch)) for bank, look in pairs]

        gathered = list(zip(*batch.map(candidates, gathering), strict=True))
        filled = []
        for bank, looks in choosing.each(list(zip(banks, gathered, strict=True))):
            bank = Bank.scaled_for(looks) if looks[0].kind == WHOLE else bank
            rows = np.vstack(list(map(bank.scaled, looks)))
            owners = units.repeat([len(own.rows) for own in looks])
            chosen = _covering(rows, _CHOSEN.get(looks[0].kind, len(rows)))
            filled.append(replace(bank, rows=rows[chosen], owners=owners[chosen]))
        found = cls(encoder, tuple(filled), np.zeros((0, 3)), np.zeros(0))
        judges = evenly(len(batch), _MOST_JUDGES)
        unit_of = {id(batch.contents[index]): unit for index, unit in zip(batch.indices, units, strict=True)}
        raw = np.array(batch.take(judges).map(lambda own: found._raw(own, unit_of[id(own)])[0], judging))
        low, middle, high = np.quantile(np.log(raw[..., 0] + 1e-6), [0.25, 0.5, 0.75], axis=0)
        ranges = np.maximum(np.median(raw[..., 0] - raw[..., 1], axis=0), 1e-6)
        found = replace(found, usual=np.column_stack([middle, np.maximum(high - low, 0.02), ranges]))
        return replace(found, held_out=found._score(raw))

    def transform(self, batch: Batch, origin: Batch | None, progress: Progress) -> np.ndarray:
        def evidence(content: Any) -> list[float]:
            score, heat, centres = self.heat(content)
            places = np.unravel_index(heat.argmax(), heat.shape)
            peak = [own[at] for own, at in zip(centres, places, strict=True)]
            return [score, min(peak[-1], 1), min(peak[0], 1)]

        return np.array(batch.map(evidence, progress))

    def heat(self, content: Any) -> tuple[float, np.ndarray, tuple[np.ndarray, ...]]:
        """Its score, how unusual each place is, and the grid's centres. A good sample peaks at about 1."""
        raw, maps, centres = self._raw(content)
        own = [(one - raw[kind, 1]) / self.usual[kind, 2] for kind, one in enumerate(maps) if one.ndim]
        return float(self._score(raw)), np.mean(own, axis=0), centres

    def _raw(self, content: Any, without: int | None = None) -> tuple[np.ndarray, list[np.ndarray], Any]:
        """For each kind of look its score and its median, its map on the finest grid, and that grid."""
        looks, maps, worst = self.encoder.looks(content), dict[str, np.ndarray](), {}
        for bank, look in zip(self.banks, looks, strict=True):
            distances = bank.distances(look, without)
            maps[look.kind] = maps.get(look.kind, 0) + on_grid(distances, look.centres, looks[0].centres)
            top = np.sort(distances, axis=None)[-_NEAREST:].mean()
            worst[look.kind] = top if look.kind == NETWORK else maps[look.kind].max()
        raw = np.array([(worst[kind], np.median(own)) for kind, own in maps.items()])
        return raw, [*maps.values()], looks[0].centres

    def _score(self, raw: np.ndarray) -> np.ndarray:
        weights = np.array(list(_WEIGHTS[self.encoder.extractor.on_images].values()))[: len(self.usual)]
        return (np.log(raw[..., 0] + 1e-6) - self.usual[:, 0]) / self.usual[:, 1] @ weights / weights.sum()


def _some_of(look: Look, bank: Bank, count: int) -> Look:
    """Its most unusual windows, since those are what a bank may lack, and some of the rest."""
    if len(look.rows) <= count or look.kind == NETWORK:
        return look._replace(rows=thinned(look.rows, count))
    rows, plain = bank.scaled(look), evenly(len(look.rows), count // 5)
    sizes = np.square(rows if look.weights is None else rows[:, look.weights == 1]).sum(axis=1)
    return look._replace(rows=look.rows[np.union1d(np.argsort(-sizes)[: count - len(plain)], plain)])


def _covering(rows: np.ndarray, count: int) -> np.ndarray:
    """Each next one is the farthest from those chosen so far."""
    if len(rows) <= count:
        return np.arange(len(rows))
    if rows.shape[1] > _CHOOSING_WIDTH:
        rows = rows @ np.random.default_rng(0).standard_normal((rows.shape[1], _CHOOSING_WIDTH), np.float32)
    sizes, columns, chosen = np.vecdot(rows, rows), np.ascontiguousarray(-2 * rows.T), []
    apart = sizes.copy()
    for _ in range(count):
        chosen.append(farthest := apart.argmax())
        np.minimum(apart, rows[farthest] @ columns + sizes + sizes[farthest], out=apart)
    return np.unique(chosen)


def on_grid(values: np.ndarray, centres: Sequence[np.ndarray], wanted: Sequence[np.ndarray]) -> np.ndarray:
    if not centres or values.shape == tuple(map(len, wanted)):
        return np.asarray(values)
    with importing():
        from scipy.ndimage import map_coordinates

    places = (np.interp(new, own, np.arange(len(own))) for own, new in zip(centres, wanted, strict=True))
    return map_coordinates(values, np.meshgrid(*places, indexing="ij"), order=1, mode="nearest")


class OneClassHead(DecisionHead, frozen=True, eq=False):
    """Its choices are the good class and all else."""

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        return softmax(SHARPNESS * evidence[:, :1] * [0, 1])


class OneClassLearner(SingleViewLearner):
    name = "one-class"
    title = "Learning from good ones"
    sentence = "Learns the windows of good samples, and scores a sample by its most unusual one."
    densities = (LOCAL_WINDOWS.name,)
    uses_measure = False

    def cost(self, size: Size) -> ClassifierCost:
        pretrained = bool(PRETRAINED.read(self.recipe.settings))
        each = 25 + 60 * pretrained if self.recipe.extractor.on_images else 1.5
        return ClassifierCost(500 + each * (min(size.train, 600) + size.test), 100 * 2**20)

    def fit_transform(self, training: Training, progress: Progress) -> tuple[NormalWindows, None]:
        """`training` holds good samples only."""
        encoder = cast(LocalWindows, self.recipe.fit_encoder(training, progress.silent()))
        return NormalWindows.fit(encoder, training.batch, training.groups, progress), None

    def fit_head(
        self, transformer: NormalWindows, evidence: None, problem: NodeProblem | None, progress: Progress
    ) -> DecisionHead:
        return OneClassHead()
