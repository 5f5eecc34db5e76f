"""Simulated brushed metal plates, most of them good and some with one defect."""

from collections.abc import Iterator

import numpy as np

from klgui.core.progress import Progress
from klgui.data.images.pictures import ArrayPicture
from klgui.data.samples import Sample

COUNTS = {"good": 90, "pit": 20, "scratch": 20, "stain": 20}
SIDE = 96


def plate(kind: str, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Its grey levels, and the x and y of the defect's centre."""
    from scipy.ndimage import gaussian_filter

    down, across = np.mgrid[:SIDE, :SIDE]
    grain = gaussian_filter(random.normal(size=(SIDE, SIDE)), (0.6, 4)) * random.uniform(0.25, 0.4)
    lamp = np.tensordot(random.normal(0, 0.08, 2), [down, across], 1) / SIDE
    centre = random.uniform(16, SIDE - 16, 2)
    angle, depth = random.uniform(0.5, 2.6), random.uniform(0.15, 0.5)
    x, y = across - centre[0], down - centre[1]
    along, aside = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    defects = {
        "pit": -1.6 * np.exp(-(x**2 + y**2) / 8),
        "scratch": np.exp(-((along / 14) ** 4) - aside**2 / 0.8),
        "stain": -np.exp(-(((along / 11) ** 2 + (aside / 7) ** 2) ** 2)),
    }
    light = np.exp(grain + lamp + depth * defects.get(kind, 0)) * random.uniform(105, 165)
    return (light + random.normal(0, 2, light.shape)).clip(0, 255).astype(np.uint8), centre


def plates(progress: Progress) -> Iterator[Sample]:
    random = np.random.default_rng(0)
    for kind, count in progress.each(list(COUNTS.items())):
        for number in range(1, count + 1):
            yield Sample(f"{kind} {number}", ArrayPicture(plate(kind, random)[0]), {"condition": kind})
