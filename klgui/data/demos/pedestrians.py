"""Simulated pedestrians, in pairs and as a crowd. docs/demos.md says what is published and what assumed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from klgui.core.errors import KlguiError
from klgui.core.presets import with_preset
from klgui.core.progress import Progress
from klgui.data import settings
from klgui.data.dataset import Dataset
from klgui.data.import_log import ImportLog
from klgui.data.samples import Motion, Sample
from klgui.data.tracks.raw import RawTrack
from klgui.data.tracks.resampling import Timing, resample_all
from klgui.data.tree import ClassTree

STEP = 0.1

_ROWS = (100, 200)
_STATURES = {"m": (1.71, 0.06), "w": (1.58, 0.055), "c": (1.25, 0.16)}  # man, woman, child
_CROWD = {"alone": 100, "colleagues": 40, "couples": 40}
_CROWD_SECONDS = 240


@dataclass(frozen=True)
class Relation:
    """Means and standard deviations between pairs, in metres and seconds."""

    pairs: int
    speed: tuple[float, float]
    abreast: tuple[float, float]
    depth: tuple[float, float]
    sway: float  # assumed: how far the spacing wanders within a walk
    members: dict[str, float]  # assumed: the share of each make-up


RELATIONS = {
    "colleagues": Relation(
        359, (1.274, 0.157), (0.718, 0.157), (0.334, 0.292), 0.085, {"mm": 0.75, "mw": 0.17, "ww": 0.08}
    ),
    "couples": Relation(100, (1.099, 0.169), (0.600, 0.150), (0.291, 0.231), 0.075, {"mw": 1.0}),
    "families": Relation(
        238,
        (1.094, 0.197),
        (0.583, 0.171),
        (0.498, 0.391),
        0.11,
        {"mw": 0.4, "ww": 0.15, "wc": 0.3, "mc": 0.15},
    ),
    "friends": Relation(
        322, (1.138, 0.200), (0.662, 0.134), (0.314, 0.268), 0.085, {"ww": 0.55, "mm": 0.35, "mw": 0.1}
    ),
}
_PARENTS = (("work", ("colleagues",)), ("leisure", ("couples", "families", "friends")))
TREE = ClassTree.from_labels(RELATIONS).with_parents(_PARENTS)


def pairs(progress: Progress) -> Iterator[Sample]:
    random = np.random.default_rng(2019)
    for label in progress.part(0.0, 0.5).each(list(RELATIONS)):
        for number, motion in enumerate(walks(RELATIONS[label], random), 1):
            yield Sample(f"{label} {number}", motion, {"relation": label, "members": "2"})


def at_asked_step(dataset: Dataset, progress: Progress) -> Dataset:
    """The pairs, as if they had been read from a table."""
    asked = with_preset(dataset.source.settings)
    step, smooth = settings.STEP.read(asked) or STEP, settings.SMOOTH.read(asked)
    if step == STEP and not smooth:
        return dataset
    log, tracks = ImportLog(), {sample.name: _members(sample.content) for sample in dataset.samples}
    made = resample_all(tracks, Timing(step, STEP, smooth, None), True, log, progress)
    samples = tuple(structs.replace(s, content=made[s.name]) for s in dataset.samples if s.name in made)
    if {sample.fields["relation"] for sample in samples} != RELATIONS.keys():
        raise KlguiError(f"A step of {step:g} s is too long for these walks of 10 to 20 s.", "bad_setting")
    dataset = dataset.with_plan(resolved={"step": step, "smooth": smooth})
    return replace(dataset, samples=samples, skipped=tuple(log.skipped), removed=dict(log.removed))


def _members(walk: Any) -> list[RawTrack]:
    return [RawTrack(walk.time, walk.position[:, i].T, walk.height[:, i], STEP) for i in range(2)]


def walks(relation: Relation, random: np.random.Generator) -> list[Motion]:
    count = relation.pairs
    rows = random.integers(*_ROWS, count)
    seen = np.arange(_ROWS[1]) < rows[:, None]

    def wander(seconds: float) -> np.ndarray:
        """Smooth noise of unit variance that forgets its past in about so long."""
        frequencies = np.fft.rfftfreq(2 * _ROWS[1], STEP)
        spectrum = random.normal(size=(count, 2 * len(frequencies))).view(complex)
        noise = np.fft.irfft(spectrum * np.exp(-((np.pi * seconds * frequencies) ** 2)))[:, : _ROWS[1]]
        return noise / noise.std()

    def around(moments: tuple[float, float], changes: np.ndarray) -> np.ndarray:
        """Series whose mean sizes have just that mean and deviation between pairs."""
        mean, deviation = moments
        draws = random.gamma((mean / deviation) ** 2, size=(count, 1))
        sizes = np.maximum(mean + deviation * (draws - draws.mean()) / draws.std(), 0.03)
        series = sizes + changes
        return series * sizes / np.abs(series).mean(axis=1, where=seen, keepdims=True)

    sway = relation.sway * random.lognormal(0.0, 0.35, (count, 1))
    speed = around(relation.speed, 0.08 * wander(1.5))
    abreast = around(relation.abreast, 0.7 * sway * wander(0.7))
    depth = around(relation.depth, 1.6 * sway * wander(0.9)) * random.choice([-1, 1], (count, 1))
    # Points of the plane are complex numbers, so that turning is multiplying.
    heading = np.exp(1j * (random.uniform(0, 2 * np.pi, (count, 1)) + 0.2 * wander(4.0)))
    centre = np.cumsum(speed * heading * STEP, axis=1)
    half = (depth + 1j * abreast) * heading / 2
    positions = np.stack([centre + half, centre - half], axis=2)[..., None].view(float)

    make_ups = random.choice(list(relation.members), count, p=list(relation.members.values()))
    statures = np.array([[random.normal(*_STATURES[member]) for member in pair] for pair in make_ups])
    heights = statures[:, None] + 0.012 * np.stack([wander(0.3), wander(0.3)], axis=2)
    return [
        Motion(STEP, np.arange(end) * STEP, positions[pair, :end], np.zeros(end, int), heights[pair, :end])
        for pair, end in enumerate(rows)
    ]


def crowd(progress: Progress) -> list[Sample]:
    """People cross a concourse alone, as colleagues or as couples."""
    random, people = np.random.default_rng(2009), []
    for relation, count in _CROWD.items():
        for walk in walks(RELATIONS.get(relation, RELATIONS["friends"]), random)[:count]:
            position = walk.position - walk.position.mean((0, 1)) + random.uniform(-5, 5, 2)
            time = walk.time + STEP * random.integers(round(_CROWD_SECONDS / STEP))
            members = _members(structs.replace(walk, time=time, position=position))
            people += [(relation, track) for track in members[: 1 if relation == "alone" else 2]]
    people.sort(key=lambda person: person[1].time[0])
    tracks = {str(number): [track] for number, (_, track) in enumerate(people, 1)}
    made = resample_all(tracks, Timing(STEP, STEP, 0.0, None), True, ImportLog(), progress)
    fields = ({"relation": relation} if relation != "alone" else {} for relation, _ in people)
    return [Sample(name, made[name], own) for name, own in zip(tracks, fields, strict=True)]
