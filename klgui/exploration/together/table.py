"""Found pairs as records, and as a table that klgui opens as pairs."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from klgui.data.dataset import Dataset, Dimension, Motion
from klgui.data.tracks.resampling import Recorded
from klgui.exploration.together.companions import Company, pairs_in
from klgui.exploration.together.scenes import id_of


def records(dataset: Dataset, company: Company, groups: Sequence[Sequence[int]]) -> dict[str, Any]:
    sources = {index: scene.name for scene in company.scenes for index in scene.members.tolist()}

    def record(members: Sequence[int], score: float) -> dict[str, Any]:
        return {
            "source": sources[members[0]],
            "members": [id_of(dataset, i) for i in members],
            "score": score,
        }

    return {
        "pairs": [record(pair, company.score(pair)) for pair in pairs_in(groups)],
        "groups": [record(own, company.mean(pairs_in([own]))) for own in groups],
    }


def pair_rows(dataset: Dataset, company: Company, groups: Sequence[Sequence[int]]) -> Iterator[Sequence[Any]]:
    """A pair has the label that its members share. The pairs of one larger group are kept together."""
    sources = {index: scene.name for scene in company.scenes for index in scene.members.tolist()}
    motions, (length, time) = [cast(Motion, sample.content) for sample in dataset.samples], dataset.base_units
    on_globe, width = motions[0].globe is not None, max(motion.position.shape[2] for motion in motions)
    axes = ["lon", "lat", f"z ({length})"] if on_globe else [f"{axis} ({length})" for axis in "xyz"]
    heights = [f"height ({length})"] * all(motion.height is not None for motion in motions)
    clock = {"s": "time (s)", "frame": "frame"}.get(time, "time")
    measured = [header.removesuffix(" (units)") for header in (*axes[:width], *heights)]
    further = [*map(Dimension.header, dataset.measured)]
    yield "sample", "label", "group", "source", "score", "member", clock, *measured, *further
    for group in groups:
        scene = sources[group[0]]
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
        x, y, z = motion.globe[:, 0].T
        place[:, :2] = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T
    further = (motion.height if with_height else None, motion.channels)
    time = (Recorded.of(motion).origin + motion.time).round(9)
    return np.column_stack([time, place, *(own[:, 0] for own in further if own is not None)])
