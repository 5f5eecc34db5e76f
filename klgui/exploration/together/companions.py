"""Companions are closer, and more alike in velocity, than strangers in the same scene come by chance.

Strangers are the scene's own tracks, each shifted in time. That keeps paths and density, and ends company.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import Any, cast

import numpy as np

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parallel import blocks, importing, parallel_map
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Dimension, Motion
from klgui.data.tracks.geography import degrees_of
from klgui.data.tracks.resampling import Recorded
from klgui.exploration.together.scenes import Rows, Scene, id_of, scenes_of

_NEIGHBOURS = 6  # at each moment, which make the candidates
_USUAL_ROWS = 60  # of a usual track; finer steps add noise to its velocity
_MOST_ROWS = 500_000  # that are compared at a time
# Log odds of company for the logarithms of distance, velocity difference, speed and time together, and for
# the share of the longer track. Logarithms make them free of units.
_WEIGHTS = np.array([-4.0, -1.0, 1.5, 1.0, 2.0])
_FLOORS = 0.5, 0.1  # as shares of the usual spacing and speed; below them, less is no stronger evidence
# Real strangers follow each other and come in waves, so they pass for company more often than shifted ones.
_CAUTION = 2.2
_LINKAGE = 0.1  # the least mean score between two groups that join; without it, a dense crowd chains
_SOFTNESS = 0.4  # of the threshold, so that it does not hang on one pair

Pair = tuple[int, int]  # indices of samples, the lower first


@dataclass(frozen=True, eq=False)
class Company:
    scenes: Sequence[Scene]
    scores: dict[Pair, float]  # of all candidates, from 0 to 1; above a half they are companions

    @cached_property
    def sources(self) -> dict[int, str]:
        """The name of each track's scene."""
        return {index: scene.name for scene in self.scenes for index in scene.members.tolist()}

    def groups(self, confirmed: Sequence[Pair] = (), rejected: Sequence[Pair] = ()) -> list[list[int]]:
        """Companions of companions are one group, unless they have little in common or are `rejected`."""
        found = [pair for pair, score in self.scores.items() if score > 0.5]
        found.sort(key=self.score, reverse=True)
        group_of, barred = dict[int, list[int]](), set(rejected)
        for pair in (*confirmed, *found):
            first, second = (group_of.get(index, [index]) for index in pair)
            across = [(min(two), max(two)) for two in product(first, second)] if first is not second else []
            if across and barred.isdisjoint(across) and (pair in confirmed or self.mean(across) > _LINKAGE):
                group_of |= dict.fromkeys(joined := first + second, joined)
        return sorted(sorted(group) for index, group in group_of.items() if index == group[0])

    def mean(self, pairs: Sequence[Pair]) -> float:
        return sum(map(self.score, pairs)) / len(pairs)

    def score(self, pair: Pair) -> float:
        return self.scores.get(pair, 0.0)


def pairs_in(groups: Sequence[Sequence[int]]) -> list[Pair]:
    return [pair for group in groups for pair in combinations(group, 2)]


def find_company(dataset: Dataset, seed: int, progress: Progress) -> Company:
    if not (scenes := scenes_of(dataset)):
        if dataset.kind != "tracks" or dataset.is_cut:
            fix = SetOption("kind", ("tracks",)) if dataset.kind == "pairs" else None
            text = f"Finding pairs needs whole, single tracks, and {dataset.name} holds others."
            raise KlguiError(text, "unsuited_data", fix)
        text = f"No two tracks of {dataset.name} are under way at the same time on one clock."
        raise KlguiError(text, "unsuited_data")
    scores: dict[Pair, float] = {}
    steps = progress.part(0, 1, "Finding pairs").parts(*(len(scene.members) for scene in scenes))
    for scene, step in zip(scenes, steps, strict=True):
        motions = [cast(Motion, dataset.samples[index].content) for index in scene.members]
        stride = np.ceil(np.median([len(motion.time) for motion in motions]) / _USUAL_ROWS)
        pairs, odds = _judged(scene.rows(dataset, stride * motions[0].step), seed, step)
        scores |= zip(map(tuple, scene.members[pairs].tolist()), _share(odds).tolist(), strict=True)
    return Company(scenes, scores)


def _judged(rows: Rows, seed: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The candidates, and for each the log odds that they are companions."""
    pairs, nearest = _candidates(rows)
    if not len(pairs):
        return pairs, np.zeros(0)
    lengths, speeds = np.bincount(rows.owner), np.linalg.norm(rows.velocity, axis=1)
    usual = np.array([np.quantile(nearest, 0.25), np.quantile(speeds, 0.75)])
    usual = np.where(usual > 0, usual, np.maximum([nearest.mean(), speeds.mean()], 1e-300))
    period, repeats = rows.tick.max() + 1, int(np.clip(10_000 // len(pairs), 3, 40))
    reach = min(2 * np.median(lengths), period / 2)
    shifts = np.random.default_rng(seed).uniform(-reach, reach, (repeats, len(lengths))).astype(int)

    def strangers(shift: np.ndarray) -> np.ndarray:
        shifted = replace(rows, tick=(rows.tick + shift[rows.owner]) % period)
        return _evidence(shifted, _candidates(shifted)[0], usual)

    own = _evidence(rows, pairs, usual)
    others = np.concatenate(parallel_map(strangers, list(shifts), progress))
    # The threshold keeps the most pairs beyond those that chance explains.
    limits = np.linspace(max(own.min(), own.max() - 15) - 2, own.max() + 1, 200)
    gains = [
        _share((own - limit) / _SOFTNESS).sum()
        - _CAUTION * _share((others - limit) / _SOFTNESS).sum() / repeats
        for limit in limits
    ]
    if max(gains) < 0.5:
        return pairs, own - own.max() - 1
    return pairs, own - limits[np.array(gains) > max(gains) - 0.1].mean()


def _share(odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(odds / 2)) / 2


def _candidates(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Shape (pairs, 2): tracks that are neighbours at some moment. And each row's distance to its nearest."""
    with importing():
        from scipy.spatial import KDTree

    if not len(rows.tick):
        return np.zeros((0, 2), int), np.zeros(0)
    # Time is one more axis, on which two ticks lie further apart than any two places.
    far = 2 * np.linalg.norm(np.ptp(rows.position, axis=0)) or 1.0
    points = np.column_stack([rows.position - rows.position[0], 2 * far * rows.tick])
    distances, others = KDTree(points).query(points, _NEIGHBOURS + 1, distance_upper_bound=far)
    own, place = np.nonzero(np.isfinite(distances))
    ends, count = rows.owner[[own, others[own, place]]], rows.owner.max() + 1
    keys = np.unique((ends.min(0) * count + ends.max(0))[ends[0] != ends[1]])
    return np.column_stack(np.divmod(keys, count)), distances[np.isfinite(distances[:, 1]), 1]


def _evidence(rows: Rows, pairs: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """For each pair, from the bag of its moments together. `usual` is the scene's spacing and speed."""
    lengths, speeds = np.bincount(rows.owner), np.linalg.norm(rows.velocity, axis=1) / usual[1]
    found = [np.zeros(0)]
    for part, owner, a, b in _moments(rows, pairs):
        counts = np.bincount(owner)
        distance = np.linalg.norm(rows.position[a] - rows.position[b], axis=1) / usual[0]
        unlike = np.log(np.linalg.norm(rows.velocity[a] - rows.velocity[b], axis=1) / usual[1] + _FLOORS[1])
        means = [np.bincount(owner, own) / counts for own in (distance, unlike, (speeds[a] + speeds[b]) / 2)]
        logs = np.log([means[0] + _FLOORS[0], means[2] + _FLOORS[1], counts])
        found.append(_WEIGHTS @ [logs[0], means[1], *logs[1:], counts / lengths[part].max(1)])
    return np.concatenate(found)


def _moments(rows: Rows, pairs: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Some of the pairs and, for each moment that one shares, its place among them and the two rows."""
    lengths, period = np.bincount(rows.owner), rows.tick.max() + 1
    keys = rows.owner * period + rows.tick
    order = np.argsort(keys, kind="stable")
    starts, keys = lengths.cumsum() - lengths, keys[order]
    for block in blocks(len(pairs), int(_MOST_ROWS // np.quantile(lengths, 0.9).clip(1))):
        first, second = pairs[block].T
        owner = np.repeat(np.arange(len(first)), lengths[first])
        a = np.arange(len(owner)) + (starts[first] - lengths[first].cumsum() + lengths[first])[owner]
        wanted = second[owner] * period + rows.tick[a]
        places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        shared = keys[places] == wanted
        yield pairs[block], owner[shared], a[shared], order[places[shared]]


def records(dataset: Dataset, company: Company, groups: Sequence[Sequence[int]]) -> dict[str, Any]:

    def record(members: Sequence[int], score: float) -> dict[str, Any]:
        ids = [id_of(dataset, index) for index in members]
        return {"source": company.sources[members[0]], "members": ids, "score": score}

    return {
        "pairs": [record(pair, company.score(pair)) for pair in pairs_in(groups)],
        "groups": [record(own, company.mean(pairs_in([own]))) for own in groups],
    }


def pair_rows(dataset: Dataset, company: Company, groups: Sequence[Sequence[int]]) -> Iterator[Sequence[Any]]:
    """A pair has the label that its members share. The pairs of one larger group are kept together."""
    motions, (length, time) = [cast(Motion, sample.content) for sample in dataset.samples], dataset.base_units
    on_globe, width = motions[0].globe is not None, max(motion.position.shape[2] for motion in motions)
    axes = ["lon", "lat", f"z ({length})"] if on_globe else [f"{axis} ({length})" for axis in "xyz"]
    heights = [f"height ({length})"] * all(motion.height is not None for motion in motions)
    clock = {"s": "time (s)", "frame": "frame"}.get(time, "time")
    measured = [header.removesuffix(" (units)") for header in (*axes[:width], *heights)]
    further = [*map(Dimension.header, dataset.measured)]
    yield "sample", "label", "group", "source", "score", "member", clock, *measured, *further
    for group in groups:
        scene = company.sources[group[0]]
        above = f"{scene}/" * (len(company.scenes) > 1)
        for pair in pairs_in([group]):
            name, whole = (above + "+".join(id_of(dataset, i) for i in own) for own in (pair, group))
            first, second = (dataset.samples[index].label for index in pair)
            facts = name, first if first == second else "", whole, scene, round(company.score(pair), 3)
            for index in pair:
                for row in _columns(motions[index], width, bool(heights)).tolist():
                    yield *facts, id_of(dataset, index), *row


def _columns(motion: Motion, width: int, with_height: bool) -> np.ndarray:
    place = np.zeros((len(motion.time), width))
    place[:, : motion.position.shape[2]] = motion.position[:, 0]
    if motion.globe is not None:
        place[:, :2] = degrees_of(motion.globe[:, 0]).T
    further = (motion.height if with_height else None, motion.channels)
    time = (Recorded.of(motion).origin + motion.time).round(9)
    return np.column_stack([time, place, *(own[:, 0] for own in further if own is not None)])
