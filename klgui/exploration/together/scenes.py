"""Tracks that share a clock and a place, and where they all are at each tick of that clock."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from klgui.data.dataset import Dataset, Motion
from klgui.data.text.words import word
from klgui.data.tracks.geography import EARTH_RADIUS
from klgui.data.tracks.resampling import Recorded

_SCENE_WORDS = {"scene", "recording", "video", "movie", "session", "trial", "run", "sequence", "tank", "well"}
_LOOKED_AT = 1000  # samples, since the window waits for the answer


@dataclass(frozen=True, eq=False)
class Scene:
    name: str
    members: np.ndarray  # indices of samples
    begins: np.ndarray  # of each, on the file's clock

    def rows(self, dataset: Dataset, tick: float) -> Rows:
        """At whole multiples of `tick`. Nothing is made up within a track's gap."""
        parts, begins = [], self.begins - self.begins.min()
        for owner, (index, begin) in enumerate(zip(self.members, begins, strict=True)):
            motion = cast(Motion, dataset.samples[index].content)
            ticks = np.arange(np.ceil(begin / tick - 1e-3), (begin + motion.time[-1]) / tick + 1e-3)
            seen, position = at_times(motion, ticks * tick - begin)
            if seen.sum() > 1:
                ticks, position = ticks[seen], position[seen]
                velocity = np.gradient(position, ticks, axis=0)
                parts.append((np.full(len(ticks), owner), ticks.astype(np.int64), position, velocity))
        if not parts:
            return Rows(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 3)), np.zeros((0, 3)))
        return Rows(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Rows:
    """Track by track."""

    owner: np.ndarray  # a place among the scene's members
    tick: np.ndarray
    position: np.ndarray  # (rows, 3)
    velocity: np.ndarray


def at_times(motion: Motion, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether the track is seen then, and its x, y and z. On the globe these are from its centre."""
    own = motion.position[:, 0] if motion.globe is None else EARTH_RADIUS * motion.globe[:, 0]
    position = np.zeros((len(times), 3))
    for axis, values in enumerate(own.T):
        position[:, axis] = np.interp(times, motion.time, values)
    piece, slack = np.interp(times, motion.time, motion.piece), 0.01 * motion.step
    under_way = (times > -slack) & (times < motion.time[-1] + slack)
    return under_way & (abs(piece - piece.round()) < 1e-6), position


def id_of(dataset: Dataset, index: int) -> str:
    """As its file has it."""
    return dataset.samples[index].name.rpartition("/")[2]


def scenes_of(dataset: Dataset) -> list[Scene]:
    """Those in which two tracks or more are under way at once.

    A scene is a file, or a value in it of a field such as `scene`, or a folder of files with one track each.
    """
    if dataset.kind != "tracks" or dataset.is_cut:
        return []
    fields = [name for name in dataset.fields if word(name).removesuffix("id") in _SCENE_WORDS]
    files, members = {file.name for file in dataset.plan.files}, dict[str, list[int]]()
    for index, sample in enumerate(dataset.samples):
        above = sample.name.rpartition("/")[0]
        values = [value for name in fields if (value := sample.fields.get(name, "")) not in above]
        if not sample.excluded:
            members.setdefault("/".join(filter(None, [above, *values])), []).append(index)
    found = []
    for name, indices in members.items():
        motions = [cast(Motion, dataset.samples[index].content) for index in indices]
        begins = np.array([Recorded.of(motion).origin for motion in motions])
        order = np.argsort(begins)
        ends = np.maximum.accumulate((begins + [motion.time[-1] for motion in motions])[order])
        # Files that all start at about 0 each have a clock of their own.
        names = (dataset.samples[index].name for index in indices)
        apart = len(files) > 1 and all(own in files for own in names) and np.median(begins) <= motions[0].step
        if not apart and (begins[order][1:] < ends[:-1]).any():
            found.append(Scene(name or Path(dataset.source.location).name, np.array(indices), begins))
    return found


def holds_crowd(dataset: Dataset) -> bool:
    """Whether to offer finding pairs. Tracks that all begin at 0 and end apart each have their own clock."""
    if dataset.kind != "tracks" or dataset.is_cut:
        return False
    some = replace(dataset, samples=dataset.samples[:_LOOKED_AT])
    for scene in scenes_of(some):
        lengths = [len(cast(Motion, some.samples[index].content).time) for index in scene.members]
        if np.ptp(scene.begins) > 0 or np.median(lengths) == max(lengths):
            return True
    return False
