"""Simulated pairs of pedestrians. docs/demos.md says what is published and what is assumed."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from klgui.core.diagnostics import note
from klgui.core.errors import KlguiError
from klgui.core.presets import with_preset
from klgui.core.progress import Progress
from klgui.data import settings
from klgui.data.dataset import Dataset
from klgui.data.import_log import ImportLog
from klgui.data.labelling import Labelling
from klgui.data.plan import DataSource, ImportPlan
from klgui.data.samples import Motion, Sample
from klgui.data.tracks.raw import RawTrack
from klgui.data.tracks.resampling import Timing, resample_all
from klgui.data.tree import ClassTree

TITLE = "Walking pairs (simulated)"
STEP = 0.1

_NOTE = (
    "These pairs are simulated. Class sizes follow Yücel et al. 2019, and speeds and spacings follow "
    "Zanlungo et al. 2017; heights and the changes along a walk are assumed."
)
_ROWS = (100, 200)
_STATURES = {"m": (1.71, 0.06), "w": (1.58, 0.055), "c": (1.25, 0.16)}  # man, woman, child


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
_TREE = (("work", ("colleagues",)), ("leisure", ("couples", "families", "friends")))


def build(source: DataSource, progress: Progress) -> Dataset:
    random = np.random.default_rng(2019)
    samples = [
        Sample(f"{label} {number}", motion, {"relation": label, "members": "2"})
        for label in progress.part(0.0, 0.5).each(list(RELATIONS))
        for number, motion in enumerate(walks(RELATIONS[label], random), 1)
    ]
    tree = ClassTree.from_labels(RELATIONS).with_parents(_TREE)
    dataset = Dataset(
        name=TITLE,
        kind="pairs",
        samples=tuple(samples),
        plan=ImportPlan(source, "pairs", resolved={"step": STEP}),
        default_labelling=Labelling("relation", tree=tree),
        import_diagnostics=(note("simulated", _NOTE),),
    )
    asked = with_preset(source.settings)
    step, smooth = settings.STEP.read(asked) or STEP, settings.SMOOTH.read(asked)
    if step == STEP and not smooth:
        return dataset
    return _resampled(dataset, Timing(step, STEP, smooth, None), progress.part(0.5, 1.0))


def _resampled(dataset: Dataset, timing: Timing, progress: Progress) -> Dataset:
    """As if the walks had been read from a table."""
    log, tracks = ImportLog(), {}
    for sample in dataset.samples:
        walk = sample.content
        assert isinstance(walk, Motion) and walk.height is not None
        tracks[sample.name] = [
            RawTrack(walk.time, walk.position[:, i].T, walk.height[:, i], STEP) for i in range(2)
        ]
    made = resample_all(tracks, timing, True, log, progress)
    samples = [
        structs.replace(sample, content=made[sample.name])
        for sample in dataset.samples
        if sample.name in made
    ]
    if {sample.fields["relation"] for sample in samples} != RELATIONS.keys():
        raise KlguiError(
            f"A step of {timing.step:g} s is too long for these walks of 10 to 20 s.", "bad_setting"
        )
    return replace(
        dataset.with_plan(resolved={"step": timing.step, "smooth": timing.smooth}),
        samples=tuple(samples),
        skipped=tuple(log.skipped),
        removed=dict(log.removed),
    )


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
